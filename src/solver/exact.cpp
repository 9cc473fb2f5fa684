#include "solver/exact.hpp"

#include "solver/dense/stored_exact.hpp"
#include "solver/exact_pricing.hpp"
#include "solver/exact_start.hpp"
#include "solver/line.hpp"
#include "solver/saved_guess.hpp"

namespace otdist {
namespace {

constexpr double kRadiusPerEpsilon = 4;

/// Column generation. The potentials are held in a box, since those of a few entries can be wild,
/// and the box moves and grows until the plan fits.
class ExactSolver {
 public:
  /// Starts from the entropic `plan` of `guess`.
  ExactSolver(const SparsePlan& plan, Guess guess, Pricing& pricing, const Accuracy& accuracy,
              IterationBudget& budget)
      : matrix_(plan.matrix()),
        pricing_(pricing),
        accuracy_(accuracy),
        budget_(budget),
        radius_(kRadiusPerEpsilon * guess.epsilon),
        basis_(first_basis(plan, guess.potentials, budget.run())) {
    basis_.confine(guess.potentials, radius_);
  }

  Transport solve() {
    while (true) {
      const std::size_t pivots = basis_.pivots();
      const bool moved_box = optimise();
      const bool stalled = !history_.empty() && basis_.pivots() == pivots && !moved_box;
      SparsePlan plan = basis_.plan();
      bounds_.upper = upper_bound(plan);
      if (!converged()) price(stalled);
      history_.push_back(bounds_);
      if (converged() || budget_.spent() || exhausted_) return result(std::move(plan));
    }
  }

 private:
  [[nodiscard]] bool converged() const {
    return basis_.complete() && bounds_.width() <= accuracy_.width(bounds_.lower);
  }

  /// The gain that an entry may keep. It is far below the width, so that the plan is the optimal
  /// one and not only its cost.
  [[nodiscard]] double slack() const { return accuracy_.width(basis_.cost()) / 256; }

  /// Solves the problem on the entries that can be drawn. Returns whether the box had to move.
  bool optimise() {
    constexpr int kMovesPerSweep = 2;
    for (int moves = 0;;) {
      basis_.optimise(slack(), budget_);
      if (budget_.spent()) return false;
      if (basis_.add(pricing_.draw(basis_.potentials(), 2 * slack()))) continue;
      if (basis_.complete() || moves == kMovesPerSweep) return moves > 0;
      radius_ *= 3;
      ++moves;
      basis_.confine(basis_.potentials(), radius_);
    }
  }

  [[nodiscard]] double rounding() const {
    return product_error(Format::float64, matrix_.width()) * matrix_.p() * basis_.cost() +
           16 * kRoundoff<double> *
               magnitude(matrix_.comm(), matrix_.weights(), basis_.potentials());
  }

  [[nodiscard]] double upper_bound(const SparsePlan& plan) const {
    const double doubt = matrix_.label_table().doubt(basis_.cost());
    if (basis_.complete() && basis_.cost() == 0) return doubt;
    const LineValues sent = plan.marginals();
    const LineValues left{added(matrix_.rows().piece.weights, -1, sent.rows),
                          added(matrix_.columns().piece.weights, -1, sent.columns)};
    double rest = magnitude(matrix_.comm(), left, basis_.potentials());
    if (!basis_.complete()) rest = pairing(matrix_.comm(), left, matrix_.ceilings());
    return basis_.cost() + rest + doubt + rounding();
  }

  /// Raises the lower bound.
  void price(bool stalled) {
    exhausted_ = stalled && !pricing_.refine();
    const Potentials& potentials = basis_.potentials();
    const Vector gains = pricing_.top_gains(potentials, 4 * slack());
    const double dual = pairing(matrix_.comm(), matrix_.weights(),
                                {added(potentials.rows, -1, gains), potentials.columns});
    bounds_.lower = std::max(bounds_.lower, dual - rounding());
  }

  Transport result(SparsePlan plan) {
    const double listed = plan.integral([](std::size_t) { return 1.0; });
    return {.cost = bounds_,
            .linear_cost = basis_.cost(),
            .converged = converged(),
            .plan = std::move(plan),
            .unlisted_mass = basis_.complete() ? 0 : 1 - listed,
            .potentials = basis_.potentials(),
            .history = history_};
  }

  CostMatrix matrix_;
  Pricing& pricing_;
  const Accuracy& accuracy_;
  IterationBudget& budget_;
  double radius_;
  Basis basis_;
  Interval bounds_{0, kInfinity};
  std::vector<Interval> history_;
  bool exhausted_ = false;  ///< Rounding leaves nothing more to gain.
};

bool lies_on_a_line(const CostMatrix& matrix) {
  return matrix.width() == 1 && !matrix.is_given() && matrix.rows().piece.whole->label_ids.empty();
}

/// Collective.
Transport solve_by_sorting(const CostMatrix& matrix) {
  const auto sample_of = [](const Cloud& cloud) {
    return Sample{.rows = cloud.rows, .weights = cloud.weights, .total_rows = cloud.total};
  };
  const LineSolution line = solve_line(matrix.comm(), sample_of(matrix.rows().piece),
                                       sample_of(matrix.columns().piece), matrix.p());
  const LineNumbers numbers(matrix);
  std::vector<NetworkSimplex::Flow> flows;
  for (const LineSolution::Entry& entry : line.plan) {
    if (entry.mass == 0) continue;
    flows.push_back({{static_cast<std::uint32_t>(numbers.first_row + entry.row),
                      static_cast<std::uint32_t>(matrix.rows().piece.total + entry.column)},
                     entry.mass});
  }
  const double weight = matrix.feature_weight();
  const Interval cost{weight * line.bounds.lower, weight * line.bounds.upper};
  return {.cost = cost,
          .linear_cost = weight * line.cost,
          .converged = true,
          .plan = numbers.block_of(all_join(matrix.comm(), flows)),
          .potentials = {scaled(line.potential_a, weight), scaled(line.potential_b, weight)},
          .history = {cost}};
}

Transport solve_stored(const CostMatrix& matrix, const Accuracy& accuracy,
                       IterationBudget& budget) {
  StoredPricing pricing(matrix, accuracy, budget.run());
  auto [plan, guess] = pricing.warm_up(accuracy.scale, budget);
  return ExactSolver(plan, std::move(guess), pricing, accuracy, budget).solve();
}

/// Collective.
Transport solve_by_sweeps(const CostMatrix& matrix, const Accuracy& accuracy,
                          IterationBudget& budget) {
  Run& run = budget.run();
  std::optional<Guess> start = recall_guess(matrix, accuracy.saved_as, run);
  if (!start) start = coarse_guess(matrix, accuracy, budget);
  keep_guess(*start, matrix, accuracy.saved_as, run);
  const auto search = warm_up(matrix, std::move(*start), accuracy, budget);
  Guess& guess = search->guess;
  keep_guess(guess, matrix, accuracy.saved_as, run);
  const Candidates& candidates = search->sketch().candidates;
  const auto pricing = pricing_by_sweeps(search->sweeper(), candidates, accuracy.scale,
                                         kRadiusPerEpsilon * guess.epsilon, run);
  std::optional plan = candidates.weigh(guess.potentials, guess.epsilon, Counting::with_its_kind);
  ExactSolver solver(*plan, guess, *pricing, accuracy, budget);
  plan.reset();
  return solver.solve();
}

}  // namespace

Transport solve_exact(const CostMatrix& matrix, const Accuracy& accuracy, Run& run) {
  if (lies_on_a_line(matrix)) return solve_by_sorting(matrix);
  IterationBudget budget(run, accuracy.max_iterations);
  if (StoredCosts::suit(matrix, accuracy)) {
    IterationBudget part = budget.part(kMostDenseIterations);
    if (Transport solved = solve_stored(matrix, accuracy, part); solved.converged) return solved;
  }
  return solve_by_sweeps(matrix, accuracy, budget);
}

}  // namespace otdist
