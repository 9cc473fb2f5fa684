#include "solver/search.hpp"

#include <algorithm>
#include "solver/links.hpp"
#include "solver/tune.hpp"

namespace otdist {
namespace {

/// Below this width a sweep costs less than iterating on its candidates.
constexpr std::size_t kWide = 24;

LineValues weights_of(const CostMatrix& matrix) {
  return {matrix.rows().piece.weights, matrix.columns().piece.weights};
}

/// The marginals that candidates `with_its_kind` need for the whole plan to have the weights. The
/// sampling error of a line that was far from its weight says nothing about where it will end.
LineValues corrected_targets(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const auto corrected = [](const Vector& weights, const Vector& picked, const Vector& rest,
                            const Vector& errors) {
    return tabulate(weights.size(), [&](std::size_t k) {
      if (picked[k] + rest[k] > 2 * weights[k]) return weights[k];
      return std::clamp(weights[k] + errors[k], weights[k] / 4, 4 * weights[k]);
    });
  };
  const Vector rows = corrected(matrix.rows().piece.weights, sketch.candidate_masses.rows,
                                sketch.remainder.masses.rows, sketch.sampling_errors.rows);
  const Vector columns = corrected(matrix.columns().piece.weights, sketch.candidate_masses.columns,
                                   sketch.remainder.masses.columns, sketch.sampling_errors.columns);
  return {rows, scaled(columns, sum(matrix.comm(), rows) / sum(matrix.comm(), columns))};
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
  if (guess.unsolved == UnsolvedPairs::use_bounds && unsolved != guess.unsolved) {
    return {Vector(matrix.rows().size(), kNoFloor), Vector(matrix.columns().size(), kNoFloor)};
  }
  // Where points are sparse, the potentials are uncertain by about the cost across a tile.
  LineValues floors = sweeper_.bounds().tile_extents();
  const double uncertainty = matrix.symmetric() ? 0 : TUNE("UF", 2) / epsilon;
  for (Vector* side : {&floors.rows, &floors.columns}) {
    for (double& floor : *side) {
      floor = std::max(
          kNoFloor,
          -depth_ - 2 - (uncertainty > 0 ? uncertainty * floor + 4 * guess.epsilon / epsilon : 0));
    }
  }
  if (!sketch_ || sketch_->epsilon != epsilon || cut_short_) return floors;
  const LineValues expected = expected_thresholds(*sketch_, guess.potentials);
  const double highest = -std::log(static_cast<double>(picks));
  const auto raised = [&](const Vector& lowest, const Vector& likely) {
    return tabulate(lowest.size(), [&](std::size_t k) {
      return std::max(lowest[k], std::min(likely[k] * 1.05 - 0.3, highest));
    });
  };
  return {raised(floors.rows, expected.rows), raised(floors.columns, expected.columns)};
}

void Search::sweep(double epsilon, UnsolvedPairs unsolved, double label_depth) {
  const bool symmetric = sweeper_.matrix().symmetric();
  if (!sweeper_.matrix().label_table().lazy()) unsolved = guess.unsolved;
  const Sampling sampling{picks, floors(epsilon, unsolved), depth_, ++sweeps_};
  const Pattern support =
      sketch_ && !symmetric ? support_of(*sketch_, guess.potentials) : Pattern{};
  sketch_.reset();
  sketch_ = draw_sketch(sweeper_, guess.potentials, {epsilon, unsolved, label_depth}, sampling,
                        budget_.run());
  if (!symmetric) add_links(*sketch_, support, depth_, sweeps_);
  guess = {sketch_->potentials, std::max(guess.epsilon, sketch_->disorder / 2), unsolved};
  TRACE(
      "sweep %zux%zu eps %.3g fmt %d cand/row %.1f rest %.3g measured %d/%d disorder %.3g pairs "
      "%zu",
      sweeper_.matrix().rows().piece.total, sweeper_.matrix().columns().piece.total, epsilon,
      (int)sweeper_.features().format(),
      1.0 * sketch_->candidates.pattern().size() / sweeper_.matrix().rows().size(),
      sketch_->remainder.share, sketch_->remainder.measured, sketch_->remainder.usable,
      sketch_->disorder / epsilon, sketch_->label_pairs_solved);
}

BalanceGoal Search::goal(Counting counting, double error) const {
  const CostMatrix& matrix = sweeper_.matrix();
  const double spread = matrix.feature_cost(matrix.rows().piece.whole->variance +
                                            matrix.columns().piece.whole->variance);
  return {.epsilon = guess.epsilon,
          .counting = counting,
          .error = error,
          .depth = depth_,
          .reach = stride_ * std::max(40 * guess.epsilon, TUNE("RE", 2) * spread)};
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
  cut_short_ = balanced.out_of_reach;
  if (cut_short_) stride_ *= 2;
  return balanced;
}

double Search::steer(double error) {
  const Sketch& sketch = *sketch_;
  const Communicator& comm = sweeper_.matrix().comm();
  const LineValues weights = weights_of(sweeper_.matrix());
  const bool near = sketch.disorder < TUNE("NEAR", 0.5) * sketch.epsilon;
  // Far from the optimum, a small ε is reached much sooner by way of larger ones.
  if (!near && !sweeper_.matrix().symmetric()) {
    for (double epsilon = guess.epsilon; epsilon > 2 * sketch.epsilon;) {
      balance_at(epsilon, weights, TUNE("AE", 1e-3));
      epsilon /= TUNE("AF", 3);
    }
  }
  const LineValues targets = near ? corrected_targets(sketch) : weights;
  balance_at(sketch.epsilon, targets, error);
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
    const SparsePlan plan = balance_at(guess.epsilon, weights, TUNE("CE", 1e-3)).plan;
    const double columns_per_row = 1 / sum(matrix.comm(), plan.gram_diagonal(per_weight));
    if (cut_short_ || guess.epsilon <= epsilon || columns_per_row < TUNE("PP", 6)) return;
    guess.epsilon = std::max(epsilon, guess.epsilon / 2);
  }
}

}  // namespace otdist
