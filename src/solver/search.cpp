#include "solver/search.hpp"

#include <algorithm>
#include "solver/tune.hpp"

namespace otdist {
namespace {

/// Below this width a sweep costs less than iterating on its candidates.
constexpr std::size_t kWide = 24;

LineValues weights_of(const CostMatrix& matrix) {
  return {matrix.rows().piece.weights, matrix.columns().piece.weights};
}

/// The marginals that candidates `with_its_kind` need for the whole plan to have the weights.
LineValues corrected_targets(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const auto corrected = [](const Vector& weights, const Vector& errors) {
    return tabulate(weights.size(), [&](std::size_t k) {
      return std::clamp(weights[k] + errors[k], weights[k] / 4, 4 * weights[k]);
    });
  };
  const Vector rows = corrected(matrix.rows().piece.weights, sketch.sampling_errors.rows);
  const Vector columns = corrected(matrix.columns().piece.weights, sketch.sampling_errors.columns);
  return {rows, scaled(columns, sum(matrix.comm(), rows) / sum(matrix.comm(), columns))};
}

double marginal_error(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const LineValues& picked = sketch.candidate_masses;
  const LineValues& rest = sketch.remainder.masses;
  return std::max(
      deviation(matrix.comm(), added(picked.rows, 1, rest.rows), matrix.rows().piece.weights),
      deviation(matrix.comm(), added(picked.columns, 1, rest.columns),
                matrix.columns().piece.weights));
}

/// The mean depth of the lines' thresholds, or infinity if few lines filled up.
double mean_depth(const Communicator& comm, const Vector& thresholds) {
  const auto is_set = [&](std::size_t k) { return thresholds[k] > kNoFloor / 2 ? 1.0 : 0.0; };
  const double set = sum_over(comm, thresholds.size(), is_set);
  if (2 * set <= static_cast<double>(all_sum(comm, thresholds.size()))) return kInfinity;
  return sum_over(comm, thresholds.size(),
                  [&](std::size_t k) { return -is_set(k) * thresholds[k]; }) /
         set;
}

}  // namespace

Format steering_format(const CostMatrix& matrix, double epsilon, Precision precision) {
  if (precision == Precision::float64) return Format::float64;
  if (matrix.width() >= kWide) return Format::int16;
  const double spread =
      matrix.rows().piece.whole->variance + matrix.columns().piece.whole->variance;
  const double doubt = product_error(Format::float32, matrix.width()) * matrix.feature_cost(spread);
  return doubt < epsilon / 8 ? Format::float32 : Format::float64;
}

Search::Search(const CostMatrix& matrix, Format format, Guess start, double depth,
               IterationBudget& budget)
    : guess(std::move(start)),
      picks(matrix.width() >= kWide ? TUNE("PW", 64) : TUNE("PN", 32)),
      sweeper_(matrix, format),
      depth_(depth),
      budget_(budget) {}

LineValues Search::floors(double epsilon, UnsolvedPairs unsolved) {
  const CostMatrix& matrix = sweeper_.matrix();
  // True label costs in place of bounds put every entry far below where the potentials expect it.
  const bool costs_jump = guess.unsolved == UnsolvedPairs::use_bounds && unsolved != guess.unsolved;
  const double lowest =
      costs_jump ? kNoFloor : std::max(kNoFloor, -std::max(depth_ + 2, 2 * guess.reach / epsilon));
  if (!sketch_ || sketch_->epsilon != epsilon || costs_jump) {
    return {Vector(matrix.rows().size(), lowest), Vector(matrix.columns().size(), lowest)};
  }
  LineValues floors = expected_thresholds(*sketch_, guess.potentials);
  const double highest = -std::log(static_cast<double>(picks));
  for (Vector* side : {&floors.rows, &floors.columns}) {
    for (double& floor : *side) {
      floor = std::max(lowest, std::min(floor * 1.05 - 0.3, highest));
    }
  }
  return floors;
}

void Search::sweep(double epsilon, UnsolvedPairs unsolved, double label_depth) {
  if (!sweeper_.matrix().label_table().lazy()) unsolved = guess.unsolved;
  const Sampling sampling{picks, floors(epsilon, unsolved), depth_, ++sweeps_};
  sketch_.reset();
  sketch_ = draw_sketch(sweeper_, guess.potentials, {epsilon, unsolved, label_depth}, sampling,
                        budget_.run());
  guess.potentials = sketch_->potentials;
  guess.epsilon = std::max(guess.epsilon, sketch_->disorder / 2);
  guess.unsolved = unsolved;
  if (!sweeper_.matrix().symmetric()) {
    const Communicator& comm = sweeper_.matrix().comm();
    const LineValues thresholds = expected_thresholds(*sketch_, guess.potentials);
    guess.reach = std::min(guess.reach, epsilon * std::max(mean_depth(comm, thresholds.rows),
                                                           mean_depth(comm, thresholds.columns)));
  }
  TRACE(
      "sweep %zux%zu eps %.3g fmt %d cand/row %.1f rest %.3g measured %d err %.3g disorder %.3g "
      "reach %.3g pairs %zu",
      sweeper_.matrix().rows().piece.total, sweeper_.matrix().columns().piece.total, epsilon,
      (int)sweeper_.features().format(),
      1.0 * sketch_->candidates.pattern().size() / sweeper_.matrix().rows().size(),
      sketch_->remainder.total, sketch_->remainder.measured, marginal_error(*sketch_),
      sketch_->disorder / epsilon, guess.reach / epsilon, sketch_->label_pairs_solved);
}

BalanceGoal Search::goal(Counting counting, double error) const {
  return {.epsilon = guess.epsilon,
          .counting = counting,
          .error = error,
          .depth = depth_,
          .reach = stride_ * std::max(40 * guess.epsilon, 2 * guess.reach)};
}

Balanced Search::balance_at(double epsilon, const LineValues& targets, double error) {
  guess.epsilon = epsilon;
  BalanceGoal rough = goal(Counting::with_its_kind, error);
  rough.depth = std::min(depth_, TUNE("RD", 5) - std::log(error));
  const auto before = budget_.run().iterations;
  Balanced balanced = balance(sketch_->candidates, targets, rough, guess.potentials, budget_);
  TRACE("  balance eps %.3g its %ld err %.2g active/row %.1f oor %d", epsilon,
        budget_.run().iterations - before, balanced.error,
        1.0 * balanced.plan.pattern().size() / sweeper_.matrix().rows().size(),
        balanced.out_of_reach);
  return balanced;
}

double Search::steer() {
  const Sketch& sketch = *sketch_;
  const Communicator& comm = sweeper_.matrix().comm();
  const LineValues weights = weights_of(sweeper_.matrix());
  const double error = marginal_error(sketch);
  const bool near = sketch.remainder.measured && error < TUNE("NEAR", 0.5);
  // Far from the optimum, a small ε is reached much sooner by way of larger ones.
  if (!near && !sweeper_.matrix().symmetric()) {
    for (double epsilon = guess.epsilon; epsilon > 2 * sketch.epsilon;) {
      balance_at(epsilon, weights, TUNE("AE", 0.02));
      epsilon /= TUNE("AF", 3);
    }
  }
  const LineValues targets = near ? corrected_targets(sketch) : weights;
  const double goal = std::clamp(0.03 * error, 1e-14, TUNE("SE", 2e-3));
  if (balance_at(sketch.epsilon, targets, goal).out_of_reach) stride_ *= 2;
  const Potentials& now = guess.potentials;
  const Potentials& then = sketch.potentials;
  return dot(comm, weights.rows, then.rows) + dot(comm, weights.columns, then.columns) +
         dot(comm, targets.rows, added(now.rows, -1, then.rows)) +
         dot(comm, targets.columns, added(now.columns, -1, then.columns));
}

void Search::sharpen(double epsilon) {
  const CostMatrix& matrix = sweeper_.matrix();
  const LineValues weights = weights_of(matrix);
  const Vector per_weight =
      tabulate(weights.rows.size(), [&](std::size_t i) { return 1 / weights.rows[i]; });
  while (true) {
    const SparsePlan plan = balance_at(guess.epsilon, weights, TUNE("CE", 0.01)).plan;
    const double columns_per_row = 1 / sum(matrix.comm(), plan.gram_diagonal(per_weight));
    if (guess.epsilon <= epsilon || columns_per_row < TUNE("PP", 6)) return;
    guess.epsilon = std::max(epsilon, guess.epsilon / 2);
  }
}

}  // namespace otdist
