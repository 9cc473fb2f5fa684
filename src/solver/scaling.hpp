#pragma once

#include <algorithm>
#include <cstdint>

#include "parallel/run.hpp"
#include "solver/dense/plan.hpp"
#include "solver/sparse_plan.hpp"

namespace otdist {

/// Counts a solver's iterations, each about one product with the plan and one with its transpose,
/// and carries what one scaling learnt about the problem to the next.
class IterationBudget {
 public:
  IterationBudget(Run& run, std::int64_t limit) : run_(run), left_(limit) {}

  [[nodiscard]] Run& run() const { return run_; }
  [[nodiscard]] bool spent() const { return left_ <= 0; }

  /// At most `limit` iterations, which also count against this budget.
  [[nodiscard]] IterationBudget part(std::int64_t limit) {
    IterationBudget part(run_, std::min(limit, left_));
    part.whole_ = this;
    return part;
  }

  /// Collective. Uses up one iteration, if there is one.
  bool take() {
    if (spent()) return false;
    --left_;
    if (whole_ != nullptr) return whole_->take();
    if (++run_.iterations % 32 == 0) run_.stop_if_requested();
    return true;
  }

  /// Set once plain Newton steps prove slow, after which they are preconditioned from the start.
  bool ill_conditioned = false;
  double radius = 3;  ///< The longest Newton step that has lately been safe, in ε.

 private:
  Run& run_;
  std::int64_t left_;
  IterationBudget* whole_ = nullptr;
};

struct Scaling {
  LineValues logs;   ///< Of the factors for the rows and for the columns.
  double error = 0;  ///< The L1 distance of the scaled plan's marginals from their targets.
  double range = 0;  ///< Between the largest and the smallest of the columns' logs.
};

/// Collective. The factors that give `plan`, which has mass in every line, the marginals
/// `targets`. Stops once the error is at most `goal`, the range passes `max_range`, the budget is
/// spent, or rounding prevents progress.
Scaling scale_to_marginals(const SparsePlan& plan, const LineValues& targets, double goal,
                           double max_range, IterationBudget& budget);
Scaling scale_to_marginals(const DensePlan& plan, const LineValues& targets, double goal,
                           double max_range, IterationBudget& budget);

/// Collective. Among how many columns a typical row of `plan` shares its weight.
template <class Plan>
double columns_per_row(const Plan& plan, const Vector& row_weights) {
  const Vector inverses =
      tabulate(row_weights.size(), [&](std::size_t i) { return 1 / row_weights[i]; });
  return 1 / sum(plan.comm(), plan.gram_diagonal(inverses));
}

/// Collective. The largest value less the smallest.
double range_of(const Communicator& comm, const Vector& values);

}  // namespace otdist
