#pragma once

#include "solver/candidates.hpp"
#include "solver/scaling.hpp"

namespace otdist {

struct BalanceGoal {
  double epsilon = 0;
  Counting counting = Counting::itself;
  double error = 0;  ///< In the marginals (L1).
  /// Candidates with less than exp(−`depth`) of their row and of their column may be left out.
  double depth = 0;
};

struct Balanced {
  SparsePlan plan;  ///< At the final potentials.
  double error = 0;
  /// It gave up after the potentials had moved apart by more than a hundred ε.
  bool far_to_go = false;
};

/// Collective. Solves the entropic problem on the candidates alone, for the marginals `targets`,
/// which have one total. Starts from `potentials` and leaves its answer there.
Balanced balance(const Candidates& candidates, const LineValues& targets, const BalanceGoal& goal,
                 Potentials& potentials, IterationBudget& budget);

}  // namespace otdist
