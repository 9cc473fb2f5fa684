#include "solver/exact_start.hpp"

#include <algorithm>
#include <array>

#include "solver/first_guess.hpp"

namespace otdist {
namespace {

constexpr double kDepth = 9;

/// Wide rows have no tile bounds, and their nearest neighbours lie little closer than the rest.
bool is_wide(const CostMatrix& matrix) { return matrix.width() > 16; }

/// Collective. Makes the candidates' costs, and those of later sweeps, good enough for `epsilon`.
void resolve_costs(Search& search, double epsilon, Run& run) {
  Sketch& sketch = search.sketch();
  if (sketch.remainder.doubt <= epsilon) return;
  sketch.candidates.refine_all(run);
  sketch.remainder.doubt = 0;
  const Format format = search.sweeper().features().format();
  search.sweeper().set_format(format == Format::int16 ? Format::float32 : Format::float64);
}

/// Collective. Halves ε on the present sketch until rows share their mass among only a few columns.
/// Returns whether that is as far as ε need go.
bool sharpen(Search& search, double finest, IterationBudget& budget) {
  const CostMatrix& matrix = search.sweeper().matrix();
  const Sketch& sketch = search.sketch();
  const LineValues weights = matrix.weights();
  const auto lines = static_cast<double>(matrix.rows().piece.total + matrix.columns().piece.total);
  // The simplex slows faster than the problem grows, most of all on errors with a long wavelength.
  const double error = std::clamp(20 / lines, 3e-4, 1e-2);
  const double few = lines < 8000 ? 3 : 2;
  // The sketch has only a sample of the entries that matter at a much smaller ε.
  const double reach = sketch.epsilon * (sketch.remainder.share > 0.5 ? 0.2 : 0.02);
  for (double before = kInfinity;;) {
    resolve_costs(search, search.guess.epsilon, budget.run());
    const BalanceGoal goal{search.guess.epsilon, Counting::with_its_kind, error, kDepth};
    // Where iterating is slow, pivoting is the quicker way on.
    IterationBudget part = budget.part(150);
    const Balanced balanced =
        balance(sketch.candidates, weights, goal, search.guess.potentials, part);
    const double partners = columns_per_row(balanced.plan, weights.rows);
    if (balanced.far_to_go || balanced.error > 0.03) {
      search.steer(0.01);
      return false;
    }
    if (partners < few || goal.epsilon <= finest || part.spent()) return true;
    if (goal.epsilon < reach) return false;
    // Ties stay shared however small ε is.
    if (partners > 0.9 * std::exchange(before, partners) && sketch.remainder.share < 0.5)
      return true;
    search.guess.epsilon = std::max(finest, goal.epsilon / 2);
  }
}

}  // namespace

double finest_epsilon(const CostMatrix& matrix, double scale) {
  const auto points = std::min(matrix.rows().piece.total, matrix.columns().piece.total);
  return 0.02 * scale / static_cast<double>(points + 100);
}

Guess coarse_guess(const CostMatrix& matrix, const Accuracy& accuracy, IterationBudget& budget) {
  // Finer detail in a subsample's potentials would be noise to the whole.
  const double epsilon =
      is_wide(matrix) ? 2e-3 * accuracy.scale : 300 * finest_epsilon(matrix, accuracy.scale);
  return first_guess(matrix, epsilon, accuracy.scale, accuracy.precision, budget);
}

std::unique_ptr<Search> warm_up(const CostMatrix& matrix, Guess guess, const Accuracy& accuracy,
                                IterationBudget& budget) {
  const double finest = finest_epsilon(matrix, accuracy.scale);
  auto search =
      std::make_unique<Search>(matrix, steering_format(matrix, finest, accuracy.precision),
                               std::move(guess), kDepth, budget);
  // Fresh pages cost about as much as the products, so only small blocks are worth storing.
  constexpr std::size_t kMostStored = std::size_t{32} << 20;
  if (matrix.width() >= 128 &&
      sizeof(float) * matrix.rows().size() * matrix.columns().size() <= kMostStored) {
    search->sweeper().features().store_products(accuracy.spare_memory);
    search->picks /= 2;  // What they miss is cheap to find later.
  }
  // A smaller ε picks the best entries of wide rows at once, and not a sample of the good ones.
  double epsilon = search->guess.epsilon / (is_wide(matrix) ? 3 : 1);
  UnsolvedPairs unsolved = search->guess.unsolved;
  constexpr int kMostSweeps = 8;
  for (int sweeps = 0; sweeps < kMostSweeps; ++sweeps) {
    budget.run().announce_pass();
    search->sweep(epsilon, unsolved, 0);
    search->guess.epsilon =
        std::max(epsilon, std::min(search->guess.epsilon, search->sketch().disorder / 4));
    const bool sharp = sharpen(*search, finest, budget);
    const bool guessed_labels =
        matrix.label_table().lazy() && unsolved == UnsolvedPairs::use_bounds;
    if (budget.spent() || (sharp && !guessed_labels)) break;
    if (sharp) unsolved = UnsolvedPairs::solve_if_needed;
    epsilon = search->guess.epsilon;
  }
  return search;
}

Basis first_basis(const SparsePlan& plan, Potentials& potentials, Run& run) {
  const CostMatrix& matrix = plan.matrix();
  const double fair_share =
      std::min(0.04, 0.7 / columns_per_row(plan, matrix.rows().piece.weights));
  const Potentials sides = matrix.spread(potentials);
  std::vector<BlockEntry> entries;
  std::vector<float> shares;
  for (std::uint32_t i = 0; i < matrix.rows().size(); ++i) {
    for (std::size_t k = plan.pattern().starts[i]; k < plan.pattern().starts[i + 1]; ++k) {
      const std::uint32_t j = plan.pattern().columns[k];
      const double lighter = std::min(matrix.rows().weights[i], matrix.columns().weights[j]);
      const double mass = std::min(plan.masses()[k], lighter);
      if (!(mass >= fair_share * lighter)) continue;
      entries.push_back({i, j});
      shares.push_back(static_cast<float>(mass / lighter));
    }
  }
  read_costs(matrix, entries, run);
  // Entropic potentials leave the plan's entries a gain of about ε log n; exact ones leave none.
  std::array<double, 2> sums{};
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const auto [i, j, cost] = entries[k];
    const double mass = shares[k] * std::min(matrix.rows().weights[i], matrix.columns().weights[j]);
    sums = {sums[0] + mass, sums[1] + mass * (sides.rows[i] + sides.columns[j] - cost)};
  }
  all_reduce(matrix.comm(), sums);
  for (double& potential : potentials.rows) potential -= sums[0] > 0 ? sums[1] / sums[0] : 0;
  return {matrix, entries, shares};
}

}  // namespace otdist
