#include "solver/dense/exact.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace otdist {

Interval DenseExactSolver::solve(std::span<const double> row_weights,
                                 std::span<const double> column_weights,
                                 std::span<const double> costs) {
  const auto rows = static_cast<std::uint32_t>(row_weights.size());
  const auto columns = static_cast<std::uint32_t>(column_weights.size());
  const auto cost_of = [&](std::size_t i, std::size_t j) { return costs[i * columns + j]; };

  // Each row starts with the column that is cheapest against that column's mean.
  line_values_.assign(columns, 0);
  for (std::uint32_t i = 0; i < rows; ++i) {
    for (std::uint32_t j = 0; j < columns; ++j) line_values_[j] += row_weights[i] * cost_of(i, j);
  }
  arcs_.resize(rows + costs.size());
  double dearest = 0;
  for (std::uint32_t i = 0; i < rows; ++i) {
    std::pair<double, std::uint32_t> best(kInfinity, 0);
    for (std::uint32_t j = 0; j < columns; ++j) {
      const double cost = cost_of(i, j);
      arcs_[rows + std::size_t{i} * columns + j] = {i, rows + j, cost};
      dearest = std::max(dearest, cost);
      if (cost - line_values_[j] < best.first) best = {cost - line_values_[j], j};
    }
    arcs_[i] = {i, rows + best.second, cost_of(i, best.second)};
  }
  if (dearest == 0) return {};
  simplex_.start(row_weights, column_weights, std::span(arcs_).first(rows));
  simplex_.add(std::span(arcs_).subspan(rows));
  // At this price, matching any row with any column beats leaving both.
  line_values_.assign(rows + columns, dearest);
  simplex_.set_prices(line_values_);
  const double slack = 16 * kRoundoff<double> * dearest;
  simplex_.improve(slack, std::numeric_limits<std::size_t>::max());
  const double cost = simplex_.cost();
  return cost == 0 ? Interval{} : Interval{std::max(cost - 4 * slack, 0.0), cost + 4 * slack};
}

}  // namespace otdist
