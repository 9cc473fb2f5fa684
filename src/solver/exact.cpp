#include "solver/exact.hpp"

#include "solver/exact_pricing.hpp"
#include "solver/exact_start.hpp"
#include "solver/line.hpp"
#include "solver/saved_guess.hpp"

namespace otdist {
namespace {

/// Column generation. The potentials are held in a box, since those of a few entries can be wild,
/// and the box moves and grows until the plan fits.
class ExactSolver {
 public:
  ExactSolver(Search& search, const Accuracy& accuracy, IterationBudget& budget)
      : sweeper_(search.sweeper()),
        matrix_(sweeper_.matrix()),
        accuracy_(accuracy),
        budget_(budget),
        reach_(4 * search.guess.epsilon),
        radius_(4 * search.guess.epsilon),
        basis_(first_basis(search, budget.run())),
        reserve_(search.sketch().candidates) {
    basis_.confine(search.guess.potentials, radius_);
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

  /// Solves the problem on the reserve. Returns whether the box had to move.
  bool optimise() {
    constexpr int kMovesPerSweep = 2;
    for (int moves = 0;;) {
      basis_.optimise(slack(), budget_);
      if (budget_.spent()) return false;
      if (basis_.add(reserve_.draw(matrix_, basis_.potentials(), 2 * slack(), budget_.run())))
        continue;
      if (basis_.complete() || moves == kMovesPerSweep) return moves > 0;
      radius_ *= 3;
      ++moves;
      basis_.confine(basis_.potentials(), radius_);
    }
  }

  /// Σ weight · |potential|, to which rounding errors are proportional.
  [[nodiscard]] double magnitude(const LineValues& weights) const {
    const auto side = [&](const Vector& masses, const Vector& potentials) {
      return sum_over(matrix_.comm(), masses.size(),
                      [&](std::size_t k) { return std::abs(masses[k] * potentials[k]); });
    };
    return side(weights.rows, basis_.potentials().rows) +
           side(weights.columns, basis_.potentials().columns);
  }

  [[nodiscard]] double rounding() const {
    return product_error(Format::float64, matrix_.width()) * matrix_.p() * basis_.cost() +
           16 * kRoundoff<double> * magnitude(matrix_.weights());
  }

  [[nodiscard]] double upper_bound(const SparsePlan& plan) const {
    const double doubt = matrix_.label_table().doubt(basis_.cost());
    if (basis_.complete() && basis_.cost() == 0) return doubt;
    const LineValues sent = plan.marginals();
    const LineValues left{added(matrix_.rows().piece.weights, -1, sent.rows),
                          added(matrix_.columns().piece.weights, -1, sent.columns)};
    double rest = magnitude(left);
    if (!basis_.complete()) {
      const LineValues ceilings = matrix_.ceilings();
      rest = dot(matrix_.comm(), left.rows, ceilings.rows) +
             dot(matrix_.comm(), left.columns, ceilings.columns);
    }
    return basis_.cost() + rest + doubt + rounding();
  }

  /// Raises the lower bound, and renews the reserve.
  void price(bool stalled) {
    const Format format = sweeper_.features().format();
    exhausted_ = stalled && format == Format::float64;
    if ((stalled || blurred_) && format != Format::float64) sweeper_.set_format(Format::float64);
    const Potentials& potentials = basis_.potentials();
    reserve_ = {};
    Prices prices =
        price_entries(sweeper_, potentials, {accuracy_.scale, 4 * slack(), reach_}, budget_.run());
    reserve_ = std::move(prices.reserve);
    blurred_ = prices.blurred;
    const Communicator& comm = matrix_.comm();
    const double dual =
        dot(comm, matrix_.rows().piece.weights, added(potentials.rows, -1, prices.top_gains)) +
        dot(comm, matrix_.columns().piece.weights, potentials.columns);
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

  Sweeper& sweeper_;
  const CostMatrix& matrix_;
  const Accuracy& accuracy_;
  IterationBudget& budget_;
  double reach_;
  double radius_;
  Basis basis_;
  Reserve reserve_;
  Interval bounds_{0, kInfinity};
  std::vector<Interval> history_;
  bool blurred_ = false;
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
  const LineSolution line =
      solve_line(matrix.comm(), sample_of(matrix.rows().piece), sample_of(matrix.columns().piece),
                 matrix.p(), LineDetail::plan_and_potentials);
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

}  // namespace

Transport solve_exact(const CostMatrix& matrix, const Accuracy& accuracy, Run& run) {
  if (lies_on_a_line(matrix)) return solve_by_sorting(matrix);
  IterationBudget budget(run, accuracy.max_iterations);
  std::optional<Guess> guess = recall_guess(matrix, accuracy.saved_as, run);
  if (!guess) guess = coarse_guess(matrix, accuracy, budget);
  keep_guess(*guess, matrix, accuracy.saved_as, run);
  const auto search = warm_up(matrix, std::move(*guess), accuracy, budget);
  keep_guess(search->guess, matrix, accuracy.saved_as, run);
  return ExactSolver(*search, accuracy, budget).solve();
}

}  // namespace otdist
