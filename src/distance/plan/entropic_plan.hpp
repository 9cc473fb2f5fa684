#pragma once

#include "cost/sweeper.hpp"
#include "solver/candidates.hpp"

namespace otdist {

/// A plan too dense to list, as its potentials define it.
struct EntropicPlan {
  /// Exponents below minus this hold under a hundred-thousandth of the mass.
  static constexpr double kDepth = 12;

  CostMatrix matrix;
  Potentials potentials;
  double epsilon = 0;
  Format format = Format::float64;

  /// Collective. Shows `consumer` the exponents.
  void sweep(TileConsumer& consumer, Run& run) const;
  /// Collective. One more step of the solver, in `format`.
  void polish(Run& run);
};

/// Collective. The quickest format whose errors are small beside `epsilon` on the entries that
/// matter, to judge by those in `listed`.
Format format_for_plan(const SparsePlan& listed, double epsilon);

/// Collective. Each line's part of <C, P>, as pieces.
LineValues cost_shares(const EntropicPlan& plan, Run& run);
LineValues cost_shares(const SparsePlan& plan, Run& run);

/// Collective. About `picks` entries of each row and each column: its heaviest, and a random choice
/// of the others that are weighted to stand for all.
SparsePlan sample_of(const EntropicPlan& plan, std::size_t picks, Run& run);

/// Collective. Adjusts the masses of such a sample until it has the matrix's weights as its
/// marginals, and costs `linear_cost`.
void calibrate(SparsePlan& sample, const Potentials& potentials, double linear_cost, Run& run);

}  // namespace otdist
