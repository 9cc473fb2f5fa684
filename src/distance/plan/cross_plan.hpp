#pragma once

#include <array>
#include <optional>
#include <vector>

#include "data/sample.hpp"
#include "distance/plan/class_masses.hpp"
#include "distance/plan/sample_link.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// The plan between two samples, in their own rows and classes. It is read from the entries that
/// the solver listed where those hold all that matters, and otherwise from its potentials, by a
/// sweep. Every method but the accessors is collective.
class CrossPlan {
 public:
  /// A value for each of this rank's rows of A, and of B.
  using RowValues = std::array<Vector, 2>;

  /// `transport` solves the clouds of `a` and `b`, which must outlive the plan, at `epsilon`.
  CrossPlan(Transport transport, const Sample& a, const Sample& b, double epsilon,
            Precision precision, Run& run);

  [[nodiscard]] const Transport& transport() const { return transport_; }
  [[nodiscard]] const Sample& sample(std::size_t side) const { return *samples_[side]; }
  [[nodiscard]] Run& run() const { return run_; }
  /// Whether the listed entries are as good as the whole plan.
  [[nodiscard]] bool listed() const;

  /// Rows are classes of A, and each rank has its share of them, as from `sum_blocks`.
  const std::vector<PairMass>& class_masses();
  /// The same to about three digits, in memory that grows only with the rows.
  std::vector<PairMass> rough_class_masses();
  /// The mean of |t − t'|^p, as roughly.
  double mean_gap(const RowValues& targets, double p);

  /// With a weighted mean of 0.
  [[nodiscard]] RowValues potentials();
  /// Each side's sum to the linear cost.
  [[nodiscard]] RowValues cost_shares();
  /// This rank's part of the listed entries, or else of a calibrated sample.
  [[nodiscard]] std::vector<PlanEntry> entries();

 private:
  [[nodiscard]] const CostMatrix& matrix() const { return transport_.plan.matrix(); }
  /// Which sample gives the matrix its rows.
  [[nodiscard]] std::size_t row_side() const { return matrix().is_transposed() ? 1 : 0; }
  [[nodiscard]] EntropicPlan dense() const;
  /// The same, freed of what the solver's narrow numbers did to its potentials.
  const EntropicPlan& polished();
  [[nodiscard]] BlockClasses block_classes() const;
  [[nodiscard]] std::vector<PairMass> summed(std::vector<PairMass> block) const;
  [[nodiscard]] RowValues by_sample(const LineValues& pieces) const;

  /// From values for this rank's rows of A and of B to the rows and the columns of its block.
  template <class T>
  [[nodiscard]] std::array<std::vector<T>, 2> on_block(const std::vector<T>& a,
                                                       const std::vector<T>& b) const {
    const bool flipped = matrix().is_transposed();
    return {matrix().rows().axis.spread(rows_.fetch(flipped ? b : a)),
            matrix().columns().axis.spread(columns_.fetch(flipped ? a : b))};
  }

  Transport transport_;
  std::array<const Sample*, 2> samples_;
  Run& run_;
  double epsilon_;
  Precision precision_;
  SampleLink rows_;
  SampleLink columns_;
  std::optional<EntropicPlan> polished_;
  std::optional<std::vector<PairMass>> class_masses_;
};

}  // namespace otdist
