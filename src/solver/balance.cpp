#include "solver/balance.hpp"

#include <algorithm>

namespace otdist {
namespace {

/// Once the columns' exponents have moved this far apart, the pruning is done anew.
constexpr double kMaxRange = 30;
/// Without pruning, they only have to stay clear of overflow.
constexpr double kMaxUnprunedRange = 120;
constexpr int kMostRounds = 12;
/// Pruning that would keep more than this share is not worth the tighter range.
constexpr double kMostKept = 0.7;
/// The factor that stands in for infinity where a line has lost all its mass to underflow.
constexpr double kLargestFactor = 1e200;

Vector factors_for(const Vector& targets, const Vector& masses) {
  return tabulate(targets.size(),
                  [&](std::size_t k) { return std::min(targets[k] / masses[k], kLargestFactor); });
}

/// One Sinkhorn iteration on all the candidates.
LineValues first_factors(const SparsePlan& plan, const LineValues& targets) {
  Vector rows = factors_for(targets.rows, plan.times(Vector(targets.columns.size(), 1)));
  if (plan.matrix().symmetric()) {
    for (double& factor : rows) factor = std::sqrt(factor);
    return {rows, rows};
  }
  Vector columns = factors_for(targets.columns, plan.transposed_times(rows));
  return {std::move(rows), std::move(columns)};
}

/// Limits that leave every line its heaviest entries, before and after the columns' factors.
LineValues pruning_limits(const LineValues& targets, const LineValues& factors, double depth,
                          bool symmetric) {
  const Vector columns = tabulate(targets.columns.size(), [&](std::size_t j) {
    return std::exp(-depth) * targets.columns[j] / factors.columns[j];
  });
  return {symmetric ? columns : scaled(targets.rows, std::exp(-depth)), columns};
}

LineValues each(const LineValues& values, double (*function)(double)) {
  const auto apply = [&](const Vector& side) {
    return tabulate(side.size(), [&](std::size_t k) { return function(side[k]); });
  };
  return {apply(values.rows), apply(values.columns)};
}

void absorb(Potentials& potentials, const LineValues& logs, double epsilon) {
  potentials = {added(potentials.rows, epsilon, logs.rows),
                added(potentials.columns, epsilon, logs.columns)};
}

}  // namespace

Balanced balance(const Candidates& candidates, const LineValues& targets, const BalanceGoal& goal,
                 Potentials& potentials, IterationBudget& budget) {
  const CostMatrix& matrix = candidates.matrix();
  const Communicator& comm = matrix.comm();
  const Vector start = potentials.columns;
  for (int round = 0;; ++round) {
    SparsePlan plan = candidates.weigh(potentials, goal.epsilon, goal.counting);
    const LineValues factors = first_factors(plan, targets);
    // Ever deeper, or rounds could take turns at pruning two entries that are both needed.
    const double depth = goal.depth + round * kMaxRange / 2;
    const bool pruned =
        plan.prune(pruning_limits(targets, factors, depth, matrix.symmetric()), factors, kMostKept);
    const double max_range = pruned ? kMaxRange : kMaxUnprunedRange;
    const LineValues logs = each(factors, std::log);
    absorb(potentials, logs, goal.epsilon);

    const auto lost = [](const Vector& side) {
      return std::ranges::find(side, kLargestFactor) != side.end();
    };
    double error = kInfinity;
    bool settled = false;
    if (any_rank(comm, lost(factors.rows) || lost(factors.columns))) {
      budget.take();
    } else {
      const Scaling scaling = scale_to_marginals(plan, targets, goal.error, max_range, budget);
      absorb(potentials, scaling.logs, goal.epsilon);
      plan.scale(each(scaling.logs, std::exp));
      error = scaling.error;
      settled = scaling.range <= max_range;
    }
    const bool far_to_go =
        !settled && !budget.spent() &&
        (round == kMostRounds ||
         range_of(comm, added(potentials.columns, -1, start)) > kMaxUnprunedRange * goal.epsilon);
    if (settled || far_to_go || budget.spent()) return {std::move(plan), error, far_to_go};
  }
}

}  // namespace otdist
