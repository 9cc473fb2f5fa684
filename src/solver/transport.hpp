#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/interval.hpp"
#include "otdist/context.hpp"
#include "otdist/options.hpp"
#include "solver/sparse_plan.hpp"

namespace otdist {

/// What a solver holds for each row and column of its block, beside the points: picks, candidates
/// and vectors.
inline constexpr std::size_t kSolverBytesPerLine = 4096;

/// Collective. What the memory budget leaves a solver of `matrix` beyond its needs.
std::size_t spare_memory(const CostMatrix& matrix, const Context& context);

/// How well a transport problem must be solved.
struct Accuracy {
  double tolerance = 0;
  double scale = 0;  ///< A typical cost.
  /// This problem's share of the width that the result may have.
  double share = 1;
  /// What the width is relative to, if not this problem's own cost.
  std::optional<double> cross_term;
  std::int64_t max_iterations = 0;
  Precision precision = Precision::automatic;
  std::size_t spare_memory = 0;  ///< Bytes that this rank may spend to save time.
  /// The problem's name in the run's checkpoint. Without one, its potentials are not saved.
  std::string saved_as;
  /// Whether the classes have more rows than the matrix, so that a small one's label pairs may be
  /// dear.
  bool subsampled = false;

  /// How far apart the bounds on a problem that costs `cost` may be.
  [[nodiscard]] double width(double cost) const {
    const double cross = cross_term.value_or(cost);
    return share * std::max(tolerance * std::min(cross, scale), 1e-10 * std::max(cross, scale));
  }
};

/// A solved transport problem.
struct Transport {
  Interval cost;
  double linear_cost = 0;
  bool converged = false;
  /// The plan's entries that were kept, on the matrix or on its transpose.
  SparsePlan plan;
  /// The mass on all other entries: much of it where ε spreads each row over hundreds of columns.
  double unlisted_mass = 0;
  LineValues potentials;          ///< Pieces, for `plan.matrix()`.
  std::vector<Interval> history;  ///< The bounds after each sweep that gave any.
};

}  // namespace otdist
