#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace otdist {

/// The network simplex method for transport on some of a matrix's entries. More may be added at any
/// time, and it carries on from the tree that it has.
///
/// Every row may also leave mass unsent, and every column go short, at a price. So there is always
/// a plan, and no potential exceeds its line's price.
class NetworkSimplex {
 public:
  /// Lines are numbered rows first, then columns.
  struct Arc {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    double cost = 0;
  };
  struct Flow {
    Arc arc;
    double mass = 0;
  };

  /// Masses are counted in whole multiples of this, so that pivots do not round them.
  static constexpr double kMassUnit = 0x1p-62;

  /// Forgets the last problem, and fills `arcs` greedily in their order. Each side's weights sum
  /// to 1. `set_prices` must follow.
  void start(std::span<const double> row_weights, std::span<const double> column_weights,
             std::span<const Arc> arcs);
  /// One for each line.
  void set_prices(std::span<const double> prices);
  void add(std::span<const Arc> arcs);

  /// Pivots for up to `passes` passes over the arcs. Returns whether it ended because no arc has
  /// f + g − cost above `slack`.
  bool improve(double slack, std::size_t passes);

  /// f for the rows, then g for the columns.
  [[nodiscard]] std::vector<double> potentials();
  /// The arcs that carry mass. They form a forest.
  [[nodiscard]] std::vector<Flow> plan() const;
  /// Exactly 0 if no more mass costs anything than rounding the weights explains.
  [[nodiscard]] double cost() const;
  /// Whether the plan has the weights, but for their rounding.
  [[nodiscard]] bool complete() const;
  [[nodiscard]] std::size_t pivots() const { return pivots_; }

 private:
  /// A line's arc to its parent. Arcs lead from rows to columns, from rows to the root and from the
  /// root to columns, so the cost and the flow are negated for a column.
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t visit = 0;  ///< When a climb last passed.
    double cost = 0;
  };
  struct Offer {
    double gain;
    std::size_t arc;
  };

  [[nodiscard]] std::uint32_t root() const { return static_cast<std::uint32_t>(nodes_.size() - 1); }
  [[nodiscard]] bool is_rounding(double mass) const;
  void measure_heights();
  /// Returns how many arcs it looked at.
  std::size_t gather_offers(double slack);
  /// Fills the paths from the arc's ends up to where they meet, and returns their lengths.
  std::pair<std::size_t, std::size_t> climb(const Arc& arc);
  void try_pivot(const Arc& arc, double slack);
  void exchange(const Arc& arc, std::span<const std::uint32_t> from_path,
                std::span<const std::uint32_t> to_path);

  std::uint32_t rows_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::int64_t> flows_;
  std::uint32_t clock_ = 0;
  std::vector<Arc> arcs_;  ///< Each line's arc with the root comes first.
  std::size_t next_arc_ = 0;
  std::size_t fruitless_ = 0;  ///< Arcs looked at since the last pivot.
  std::size_t pivots_ = 0;

  /// f for a row and −g for a column, as of the last `measure_heights`.
  std::vector<double> heights_;
  std::vector<std::uint32_t> order_;  ///< Parents first, as of then.
  std::vector<std::uint32_t> next_order_;
  std::vector<std::uint8_t> measured_;
  std::vector<std::uint32_t> from_path_;
  std::vector<std::uint32_t> to_path_;
  std::vector<Offer> offers_;
};

}  // namespace otdist
