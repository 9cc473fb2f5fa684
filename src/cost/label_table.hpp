#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "cost/block.hpp"
#include "cost/ground_cost.hpp"

namespace otdist {

/// The label part of the cost, for the labels of this rank's block. It starts with lower bounds
/// and holds only the pairs that were solved since, so it never has classes × classes entries.
/// Labels are numbered as in the clouds.
class LabelTable {
 public:
  enum class State : std::uint8_t { bounded, solved, just_solved };
  struct Cell {
    double cost = 0;  ///< Never above the true cost.
    State state = State::solved;
  };

  /// A matrix of cells in either order.
  struct Cells {
    Cell* first;
    std::size_t row_step;
    std::size_t column_step;

    Cell& operator()(std::size_t row, std::size_t column) const {
      return first[row * row_step + column * column_step];
    }
  };

  /// Collective.
  LabelTable(Communicator comm, const GroundCost& ground, const Block& rows, const Block& columns,
             bool symmetric);

  /// Whether some pairs may be only bounded.
  [[nodiscard]] bool lazy() const { return lazy_; }

  [[nodiscard]] Cell cell(LabelPair pair) const;

  /// Whether every cell is |place − place'|^p, for its labels' places on a line.
  [[nodiscard]] bool on_a_line() const { return on_a_line_; }
  [[nodiscard]] double place_on_line(Side side, std::uint32_t label) const;

  /// Writes the cells of `rows` against `columns`, whose labels ascend. Unless `tight`, an unsolved
  /// pair's bound may be just 0.
  void fill(std::span<const LabelRun> rows, std::span<const LabelRun> columns, bool tight,
            Cells out) const;

  /// Collective. Solves the pairs that any rank wants, and returns how many they are.
  std::size_t solve(std::vector<LabelPair> wanted);

  /// Collective. How far the true label cost of a plan on solved pairs can exceed the table's,
  /// given that the plan costs at most `plan_cost` in all.
  [[nodiscard]] double doubt(double plan_cost) const;

 private:
  struct SideLabels {
    std::vector<std::uint32_t> ids;    ///< The caller's label for each of the cloud's.
    std::vector<std::int32_t> places;  ///< In `points`, or −1 for a label of other blocks.
    LabelPoints points;
    ThinFactors thin;           ///< Empty unless their bounds are used.
    std::vector<double> norms;  ///< The points' squared distances from their common centre.
    /// Less that centre, in `unit_`s: floats for bounds, doubles for values.
    std::tuple<Buffer<float>, Buffer<double>> centred;

    [[nodiscard]] std::size_t place(std::uint32_t label) const {
      return static_cast<std::size_t>(places[label]);
    }
  };
  struct Solved {
    std::uint32_t column = 0;
    std::uint32_t round = 0;
    double cost = 0;
  };

  template <class Real>
  void centre_points();
  /// Collective. Saved potentials may rely on the pairs that were solved when they were found.
  void take_known_pairs();
  [[nodiscard]] bool thin_bounds_pay() const;
  void fill_from_thin_factors(std::span<const LabelRun> rows, std::span<const LabelRun> columns,
                              Cells out) const;
  SideLabels fetch(Side side, const Block& block);
  template <class Real>
  void fill_from_points(std::span<const LabelRun> rows, std::span<const LabelRun> columns,
                        Cells out) const;
  [[nodiscard]] Cell cell_of(const Solved& solved) const {
    return {solved.cost, solved.round == round_ ? State::just_solved : State::solved};
  }
  [[nodiscard]] double cost_of(double squared_distance) const;
  void record_width(Interval cost);

  Communicator comm_;
  LabelDistance* distance_;
  double p_;
  double weight_;
  bool symmetric_;
  bool lazy_ = false;
  bool on_a_line_ = false;
  double line_scale_ = 0;
  double cap_ = 0;
  double unit_ = 1;
  SideLabels rows_;
  SideLabels columns_;
  std::vector<std::vector<Solved>> solved_;  ///< By the row label's place, in column order.
  std::uint32_t round_ = 0;
  /// Entry k: the widest interval among those wider than 2^−k of their lower end.
  std::array<double, 48> widest_{};
};

}  // namespace otdist
