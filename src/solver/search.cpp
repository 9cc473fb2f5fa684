#include "solver/search.hpp"

#include <algorithm>

#include "solver/links.hpp"
#include "solver/soft_minimum.hpp"

namespace otdist {
namespace {

/// For rows too narrow for int16, where a sweep costs less than iterating on its candidates.
constexpr std::size_t kNarrowPicks = 32;
/// A coarse level's ε is low enough once rows share their mass among this few columns.
constexpr double kFewPartners = 6;
constexpr int kMostHeatings = 12;
/// The marginal error to which each ε on the way down is solved.
constexpr double kStageError = 1e-3;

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
  const Vector& radii = matrix.rows().squared_radii;
  const double farthest = all_max(matrix.comm(), radii.empty() ? 0 : std::ranges::max(radii));
  // The rows of a symmetric matrix cannot be shifted out of the way of an overflow, so rounding
  // must not lift the exponent of even the farthest pair of twins that high.
  const auto safe = [&](Format format) {
    return !matrix.symmetric() ||
           matrix.feature_cost(4 * product_error(format, matrix.width()) * farthest) < 45 * epsilon;
  };
  if (quickest_format(matrix.width()) == Format::int16 && safe(Format::int16)) return Format::int16;
  const double spread =
      matrix.rows().piece.whole->variance + matrix.columns().piece.whole->variance;
  const double doubt = product_error(Format::float32, matrix.width()) * matrix.feature_cost(spread);
  return doubt < epsilon / 8 && safe(Format::float32) ? Format::float32 : Format::float64;
}

Search::Search(const CostMatrix& matrix, Format format, Guess start, double first_depth,
               IterationBudget& budget)
    : guess(std::move(start)),
      depth(first_depth),
      picks(quickest_format(matrix.width()) == Format::int16 ? kUsualPicks : kNarrowPicks),
      sweeper_(matrix, format),

      budget_(budget) {
  const LineValues ceilings = matrix.ceilings();
  const auto top = [&](const Vector& side) {
    return all_max(matrix.comm(), side.empty() ? 0 : std::ranges::max(side));
  };
  farthest_ = top(ceilings.rows) + top(ceilings.columns);
  reach_ = std::sqrt(farthest_) * std::sqrt(pairing(matrix.comm(), matrix.weights(), ceilings));
}

void Search::reheat(double epsilon) {
  const CostMatrix& matrix = sweeper_.matrix();
  const Format format = sweeper_.features().format();
  const UnsolvedPairs bounds = UnsolvedPairs::use_bounds;
  const UnsolvedPairs unsolved = guess.unsolved == bounds ? bounds : UnsolvedPairs::leave_out;
  guess.epsilon =
      std::max(epsilon, std::min(std::max(guess.epsilon, sketch_->disorder), hottest()));
  for (int step = 0; step < 2; ++step) {
    guess.potentials.rows = soft_minimum(matrix, format, guess.potentials.columns, guess.epsilon,
                                         unsolved, budget_.run());
    guess.potentials.columns = soft_minimum(matrix.transposed(), format, guess.potentials.rows,
                                            guess.epsilon, unsolved, budget_.run());
  }
  double stage = guess.epsilon;
  while (stage > 2 * epsilon && !budget_.spent()) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      budget_.run().announce_pass();
      sweep(stage, UnsolvedPairs::solve_if_needed, 3);
      steer(kStageError / 10);
      if (!cut_short_ && sketch_->disorder < 5 * stage) break;
    }
    stage /= 5;
  }
}

LineValues Search::floors(double epsilon, UnsolvedPairs unsolved) {
  const CostMatrix& matrix = sweeper_.matrix();
  // True label costs in place of bounds put every entry far below where the potentials expect it.
  if (guess.unsolved == UnsolvedPairs::use_bounds && unsolved != guess.unsolved) {
    return {Vector(matrix.rows().size(), kNoFloor), Vector(matrix.columns().size(), kNoFloor)};
  }
  // Where points are sparse, potentials are uncertain by about the cost across a tile. Those of a
  // symmetric matrix are known to within a few ε.
  LineValues floors = sweeper_.bounds().tile_extents();
  for (Vector* side : {&floors.rows, &floors.columns}) {
    for (double& floor : *side) {
      const double uncertainty = matrix.symmetric() ? 0 : 2 * floor + 4 * guess.epsilon;
      floor = std::max(kNoFloor, -depth - 2 - uncertainty / epsilon);
    }
  }
  if (!sketch_ || sketch_->epsilon != epsilon || cut_short_) return floors;
  const LineValues expected = expected_thresholds(*sketch_, guess.potentials);
  // A little lower than expected, as a floor that is too high would cost picks.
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
  // Only f + g matters, and a large common part in opposite signs would cost digits.
  const double tilt = pairing(sweeper_.matrix().comm(), sweeper_.matrix().weights(),
                              {guess.potentials.rows, scaled(guess.potentials.columns, -1)}) /
                      2;
  for (double& potential : guess.potentials.rows) potential -= tilt;
  for (double& potential : guess.potentials.columns) potential += tilt;
  const Sampling sampling{picks, floors(epsilon, unsolved), depth, ++sweeps_};
  const Pattern support =
      sketch_ && !symmetric ? support_of(*sketch_, guess.potentials) : Pattern{};
  sketch_.reset();
  sketch_ = draw_sketch(sweeper_, guess.potentials, {epsilon, unsolved, label_depth}, sampling,
                        budget_.run());
  if (!symmetric) add_links(*sketch_, support, depth, sweeps_);
  guess = {sketch_->potentials, std::max(guess.epsilon, std::min(sketch_->disorder / 2, hottest())),
           unsolved};
}

Balanced Search::anneal(double epsilon, const LineValues& targets, double error) {
  const CostMatrix& matrix = sweeper_.matrix();
  const Vector start = guess.potentials.columns;
  const LineValues weights = matrix.weights();
  double stage_error = std::max(error, kStageError);
  for (int heatings = 0;;) {
    const bool last = guess.epsilon <= 2 * epsilon;
    if (last) guess.epsilon = epsilon;
    const double goal = last ? error : stage_error;
    Balanced balanced =
        balance(sketch_->candidates, last ? targets : weights,
                {guess.epsilon, Counting::with_its_kind, goal, std::min(depth, 5 - std::log(goal))},
                guess.potentials, budget_);
    cut_short_ = false;
    if (!balanced.far_to_go) {
      if (last) return balanced;
      guess.epsilon /= 3;
      continue;
    }
    // Without a limit, potentials would run away where the candidates admit no plan.
    const Vector step = added(guess.potentials.columns, -1, start);
    const double range = range_of(matrix.comm(), step);
    cut_short_ = ++heatings > kMostHeatings || range > reach_;
    if (cut_short_) {
      guess.potentials.columns = added(start, std::min(1.0, reach_ / range), step);
      // Weighing moves the rows that are now far from their columns.
      std::ignore = sketch_->candidates.weigh(guess.potentials, epsilon, Counting::itself);
      reach_ = std::min(8 * reach_, farthest_);
      return balanced;
    }
    guess.epsilon = std::max(guess.epsilon, std::min(5 * guess.epsilon, hottest()));
    stage_error = goal;
  }
}

double Search::steer(double error) {
  const Sketch& sketch = *sketch_;
  const Communicator& comm = sweeper_.matrix().comm();
  const LineValues weights = sweeper_.matrix().weights();
  const bool near = sketch.disorder < sketch.epsilon / 2;
  if (near || sweeper_.matrix().symmetric()) guess.epsilon = sketch.epsilon;
  const LineValues targets = near ? corrected_targets(sketch) : weights;
  anneal(sketch.epsilon, targets, error);
  const Potentials& now = guess.potentials;
  const Potentials& then = sketch.potentials;
  return dot(comm, weights.rows, then.rows) + dot(comm, weights.columns, then.columns) +
         dot(comm, targets.rows, added(now.rows, -1, then.rows)) +
         dot(comm, targets.columns, added(now.columns, -1, then.columns));
}

void Search::sharpen(double epsilon) {
  const LineValues weights = sweeper_.matrix().weights();
  while (true) {
    const SparsePlan plan = anneal(guess.epsilon, weights, kStageError).plan;
    if (cut_short_ || guess.epsilon <= epsilon) return;
    if (columns_per_row(plan, weights.rows) < kFewPartners) return;
    guess.epsilon = std::max(epsilon, guess.epsilon / 2);
  }
}

}  // namespace otdist
