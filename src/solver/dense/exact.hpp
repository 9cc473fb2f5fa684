#pragma once

#include <span>
#include <vector>

#include "core/interval.hpp"
#include "solver/simplex.hpp"

namespace otdist {

/// Exact transport on a whole matrix, for problems so small that choosing entries would take longer
/// than solving. An instance holds one thread's work space.
class DenseExactSolver {
 public:
  /// `costs` is row-major and not negative. The bounds are only rounding errors apart.
  Interval solve(std::span<const double> row_weights, std::span<const double> column_weights,
                 std::span<const double> costs);

 private:
  NetworkSimplex simplex_;
  std::vector<NetworkSimplex::Arc> arcs_;
  std::vector<double> line_values_;
};

}  // namespace otdist
