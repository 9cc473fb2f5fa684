#include "solver/entropic.hpp"

#include "solver/certificate.hpp"
#include "solver/dense/stored_costs.hpp"
#include "solver/dense/stored_entropic.hpp"
#include "solver/first_guess.hpp"
#include "solver/saved_guess.hpp"

namespace otdist {
namespace {

/// Past either of these, rounding rather than a lack of effort keeps the bounds apart.
constexpr int kMostSweeps = 60;
constexpr int kMostReheats = 8;
/// With less of its mass in the remainder, a plan counts as held by its candidates.
constexpr double kSparseShare = 0.1;
/// Label pairs that are left unsolved hold less than exp(−this) of any line, whatever the width.
constexpr double kLeastLabelDepth = 7;

/// Exponents below minus this hold too little mass to matter.
double negligible_depth(double epsilon, const Accuracy& accuracy) {
  return std::log(100 * std::max(1.0, epsilon / accuracy.scale) /
                  std::clamp(accuracy.tolerance, 1e-12, 1e-4));
}

Guess guess_for(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                IterationBudget& budget) {
  if (auto saved = recall_guess(matrix, accuracy.saved_as, budget.run())) return *saved;
  if (matrix.symmetric()) return diagonal_guess(matrix, epsilon);
  const Run::Phase phase(budget.run(), "first guess");
  return first_guess(matrix, epsilon, accuracy.scale, accuracy.precision, budget);
}

class EntropicSolver {
 public:
  EntropicSolver(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                 IterationBudget& budget)
      : epsilon_(epsilon),
        accuracy_(accuracy),

        budget_(budget),
        search_(matrix, steering_format(matrix, epsilon, accuracy.precision),
                guess_for(matrix, epsilon, accuracy, budget_), negligible_depth(epsilon, accuracy),
                budget_),
        // The independent coupling gives the first upper bound.
        bounds_{0, pairing(matrix.comm(), matrix.weights(), matrix.ceilings())} {
    search_.sweeper().screen_by_leading_features();
  }

  Transport solve() {
    double last_disorder = kInfinity;
    int reheats = 0;
    for (int sweeps = 1;; ++sweeps) {
      keep_guess(search_.guess, search_.sweeper().matrix(), accuracy_.saved_as, budget_.run());
      const bool all_labels = sweep(sweeps);
      const double estimate = steer();
      const bool last =
          all_labels && (budget_.spent() || sweeps >= kMostSweeps || reheats >= kMostReheats);
      const double gap = all_labels ? bound_from_below(estimate) : kInfinity;
      if ((gap <= 0.8 * width_ && !search_.cut_short()) || last) {
        Transport result = close();
        if (result.converged || last) return result;
        // Closing has settled the slow modes, but has bent the lines that candidates only sample.
        if (search_.sketch().remainder.share < kSparseShare) steer();
        adapt(bounds_.width());
      } else {
        adapt(gap);
      }
      const double disorder = search_.sketch().disorder;
      const bool astray = sweeps > 2 && disorder > 5 * epsilon_ && disorder > last_disorder / 2;
      last_disorder = astray ? kInfinity : disorder;
      if (!search_.cut_short() && !astray) continue;
      search_.reheat(epsilon_);
      ++reheats;
    }
  }

 private:
  /// Returns whether the sweep answered for every label pair.
  bool sweep(int number) {
    Sweeper& sweeper = search_.sweeper();
    const CostMatrix& matrix = sweeper.matrix();
    sweeper.features().store_products(accuracy_.spare_memory);
    budget_.run().announce_pass();
    // The first potentials are too rough to tell which label pairs matter.
    const UnsolvedPairs unsolved =
        number == 1 ? search_.guess.unsolved : UnsolvedPairs::solve_if_needed;
    const double share = number == 1 ? 1 : 0.03 * width_ / epsilon_;
    const double label_depth = matrix.symmetric()
                                   ? search_.depth
                                   : std::clamp(-std::log(share), kLeastLabelDepth, search_.depth);
    search_.sweep(epsilon_, unsolved, label_depth);
    return unsolved == UnsolvedPairs::solve_if_needed || !matrix.label_table().lazy();
  }

  double steer() {
    Sketch& sketch = search_.sketch();
    if (sketch.remainder.doubt > epsilon_ / 2) sketch.candidates.refine_all(budget_.run());
    // Iterations are cheap beside a sweep of wide rows. Otherwise steer only as finely as the
    // bounds need.
    const bool wide = search_.sweeper().matrix().width() >= 128;
    const double needed = width_ > 0 ? 0.002 * std::sqrt(width_ / epsilon_) / (1 + 3 * stalls_) : 1;
    const double estimate = search_.steer(std::min({needed, steering_error_, wide ? 3e-4 : 2e-3}));
    width_ = accuracy_.width(std::max(estimate, rough_lower_));
    // A cost far below ε leaves less room than was assumed at first.
    search_.depth = std::max(search_.depth, std::log(10 * epsilon_ / width_));
    return estimate;
  }

  /// Returns about how far above the lower bound closing the plan would end.
  double bound_from_below(double estimate) {
    const Sketch& sketch = search_.sketch();
    const CostMatrix& matrix = sketch.candidates.matrix();
    rough_lower_ =
        std::max({bounds_.lower, dual_bound(sketch), dual_bound(sketch, search_.guess.potentials)});
    const double gain = estimate - pairing(matrix.comm(), matrix.weights(), sketch.potentials);
    // The forecast saves futile closings, but must not hold up a search that has stopped gaining.
    return estimate - rough_lower_ + closing_loss(sketch, gain, width_) / (1 + 4 * stalls_);
  }

  Transport close() {
    Sketch& sketch = search_.sketch();
    Potentials& potentials = search_.guess.potentials;
    sketch.candidates.refine(sketch.candidates.weigh(potentials, epsilon_, Counting::itself),
                             refinement_ * width_, budget_.run());
    ClosedPlan closed =
        close_plan(sketch, potentials, accuracy_.tolerance, search_.depth, width_, budget_);
    const bool sparse = sketch.remainder.share < kSparseShare;
    if (sparse || closed.marginal_error > closed.needed_error)
      steering_error_ = closed.needed_error;
    if (sparse) potentials = closed.potentials;
    bounds_.lower = std::max({bounds_.lower, dual_bound(sketch), dual_bound(sketch, potentials)});
    bounds_.upper = std::min(bounds_.upper, closed.upper_bound);
    history_.push_back(bounds_);
    const bool converged = bounds_.lower <= bounds_.upper &&
                           closed.upper_bound - bounds_.lower <= accuracy_.width(bounds_.lower) &&
                           closed.marginal_error <= std::max(accuracy_.tolerance, 1e-12);
    return {.cost = bounds_,
            .linear_cost = closed.linear_cost,
            .converged = converged,
            .plan = std::move(closed.candidates),
            .unlisted_mass = closed.remainder_mass,
            .potentials = potentials,
            .history = history_};
  }

  /// Spends more on the next sweep where the last one fell short.
  void adapt(double gap) {
    const bool stalled = std::isfinite(gap) && gap > 0.6 * least_gap_;
    least_gap_ = std::min(least_gap_, gap);
    if (stalled) {
      refinement_ /= 4;
      ++stalls_;
      if (stalls_ % 2 == 1 && stalls_ <= 5 && can_double_picks()) search_.picks *= 2;
    }
    choose_format(stalled && stalls_ % 2 == 0);
  }

  /// Collective. The solver's own memory covers the usual picks. More may take half the spare.
  bool can_double_picks() {
    const CostMatrix& matrix = search_.sweeper().matrix();
    const std::size_t lines =
        all_max(matrix.comm(), matrix.rows().size() + matrix.columns().size());
    const std::size_t extra =
        lines * kSolverBytesPerLine * (2 * search_.picks - kUsualPicks) / kUsualPicks;
    return extra <= accuracy_.spare_memory / 2;
  }

  /// Moves to finer numbers if the rounding of the remainder would use up too much of the width.
  void choose_format(bool must_change) {
    Sweeper& sweeper = search_.sweeper();
    const Remainder& rest = search_.sketch().remainder;
    const std::size_t width = sweeper.matrix().width();
    const Format format = sweeper.features().format();
    const double rounding = 2 * rounding_allowance(search_.sketch());
    const auto will_do = [&](double share_of_doubt) {
      return rest.share * rest.doubt * share_of_doubt + rounding <= 0.3 * width_;
    };
    if (format == Format::float64 || (will_do(1) && !must_change)) return;
    if (format == Format::int16 && !must_change && averaged_share_ == 1 &&
        sweeper.matrix().p() == 2 && rest.share > 0.1) {
      averaged_share_ = sweeper.features().rely_on_averaging(epsilon_);
      if (will_do(averaged_share_)) return;
    }
    const bool floats_do =
        format == Format::int16 && will_do(product_error(Format::float32, width) /
                                           product_error(format, width) / averaged_share_);
    sweeper.set_format(floats_do ? Format::float32 : Format::float64);
  }

  double epsilon_;
  Accuracy accuracy_;

  IterationBudget& budget_;
  Search search_;
  Interval bounds_;
  std::vector<Interval> history_;
  /// From before heavy entries were refined. One of those may exceed its usual rounding error.
  double rough_lower_ = 0;
  double width_ = 0;         ///< What the bounds may end at.
  double refinement_ = 0.1;  ///< The share of it for doubt in the candidates' costs.
  double least_gap_ = kInfinity;
  double averaged_share_ = 1;
  double steering_error_ = 1;
  int stalls_ = 0;
};

}  // namespace

Transport solve_entropic(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                         Run& run) {
  // Threads share out the rows, and Newton's unknowns are the columns.
  const bool flip = matrix.rows().piece.total < matrix.columns().piece.total;
  const CostMatrix tall = flip ? matrix.transposed() : matrix;
  IterationBudget budget(run, accuracy.max_iterations);
  if (StoredCosts::suit(tall, accuracy)) {
    IterationBudget part = budget.part(kMostDenseIterations);
    if (auto solved = solve_stored_entropic(tall, epsilon, accuracy, part))
      return std::move(*solved);
  }
  return EntropicSolver(tall, epsilon, accuracy, budget).solve();
}

}  // namespace otdist
