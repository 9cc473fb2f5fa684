#include "solver/first_guess.hpp"

#include <algorithm>

#include "solver/soft_minimum.hpp"

namespace otdist {
namespace {

constexpr std::size_t kStride = 8;
constexpr std::size_t kFewPoints = 256;
constexpr double kDepth = 10;
constexpr int kMostRounds = 12;
/// The share of a row that a label pair's bound must promise for a coarse level to solve it.
constexpr double kRivalShare = 0.003;

/// Finest first.
std::vector<CostMatrix> levels_of(const CostMatrix& matrix) {
  std::vector<CostMatrix> levels = {matrix};
  const std::size_t few = std::max(kFewPoints, 2 * static_cast<std::size_t>(matrix.comm().size()));
  const auto stride = [&](const Block& block) { return block.piece.total > few ? kStride : 1; };
  while (stride(levels.back().rows()) > 1 || stride(levels.back().columns()) > 1) {
    const CostMatrix& finer = levels.back();
    levels.push_back(finer.coarsened(stride(finer.rows()), stride(finer.columns())));
  }
  return levels;
}

UnsolvedPairs without_solving(UnsolvedPairs unsolved) {
  return unsolved == UnsolvedPairs::use_bounds ? unsolved : UnsolvedPairs::leave_out;
}

/// Each point of `fine` gets the potential that it would have in `coarse`.
Guess extend(Guess guess, const CostMatrix& coarse, const CostMatrix& fine, Format format,
             Run& run) {
  guess.unsolved = without_solving(guess.unsolved);
  const auto against = [&](const CostMatrix& from, const CostMatrix& to, const Vector& known) {
    return soft_minimum(from.with_columns_of(to), format, known, guess.epsilon, guess.unsolved,
                        run);
  };
  guess.potentials = {against(fine, coarse, guess.potentials.columns),
                      against(fine.transposed(), coarse.transposed(), guess.potentials.rows)};
  return guess;
}

Guess cold_guess(const CostMatrix& matrix, double epsilon, Format format, Run& run) {
  const UnsolvedPairs unsolved = UnsolvedPairs::use_bounds;
  Vector rows =
      soft_minimum(matrix, format, Vector(matrix.columns().piece.size()), epsilon, unsolved, run);
  Vector columns = soft_minimum(matrix.transposed(), format, rows, epsilon, unsolved, run);
  return {{std::move(rows), std::move(columns)}, epsilon};
}

/// Solves one level, at the smallest ε down to `epsilon` that its points can resolve.
Guess settle(const CostMatrix& matrix, Format format, Guess guess, double epsilon,
             IterationBudget& budget) {
  const bool can_solve_labels = matrix.label_table().lazy() &&
                                matrix.rows().piece.has_every_label &&
                                matrix.columns().piece.has_every_label;
  Search search(matrix, format, std::move(guess), kDepth, budget);
  UnsolvedPairs unsolved = search.guess.unsolved;
  double level_epsilon = search.guess.epsilon;
  std::size_t pairs = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    // Above the final ε rows have few partners, and only label pairs that rival those are wanted.
    const auto columns =
        static_cast<double>(std::min(matrix.rows().piece.total, matrix.columns().piece.total));
    const double label_depth =
        level_epsilon > epsilon ? std::min(0.0, -std::log(columns * kRivalShare)) : 0;
    search.sweep(level_epsilon, unsolved, label_depth);
    if (search.guess.epsilon > 2 * level_epsilon) search.steer(0.02);
    search.guess.epsilon = level_epsilon;
    search.sharpen(epsilon);
    const bool resolved = !search.cut_short() && search.guess.epsilon > level_epsilon / 5;
    level_epsilon = search.guess.epsilon;
    const std::size_t new_pairs = search.sketch().label_pairs_solved;
    pairs += new_pairs;
    const bool labels_known =
        !can_solve_labels || (unsolved == UnsolvedPairs::solve_if_needed && 4 * new_pairs <= pairs);
    if (resolved && labels_known) break;
    if (resolved) unsolved = UnsolvedPairs::solve_if_needed;
  }
  return std::move(search.guess);
}

}  // namespace

Guess first_guess(const CostMatrix& matrix, double epsilon, double scale, Precision precision,
                  IterationBudget& budget) {
  std::vector<CostMatrix> levels = levels_of(matrix);
  const Format format = steering_format(matrix, epsilon, precision);
  Guess guess = cold_guess(levels.back(), std::max(epsilon, scale / 16), format, budget.run());
  for (; levels.size() > 1; levels.pop_back()) {
    guess = settle(levels.back(), format, std::move(guess), epsilon, budget);
    guess =
        extend(std::move(guess), levels.back(), levels[levels.size() - 2], format, budget.run());
  }
  return guess;
}

Guess diagonal_guess(const CostMatrix& matrix, double epsilon) {
  const Vector& weights = matrix.rows().piece.weights;
  const Vector potentials =
      tabulate(weights.size(), [&](std::size_t k) { return -epsilon / 2 * std::log(weights[k]); });
  return {{potentials, potentials}, epsilon, UnsolvedPairs::solve_if_needed};
}

}  // namespace otdist
