#include "solver/dense/plan.hpp"

#include "solver/dense/kernels.hpp"

namespace otdist {
namespace {

Vector column_sums(const DenseMatrix& matrix, kernels::DensePass pass) {
  Buffer<double> sums = matrix.as_row({});
  pass.by_column = sums.data();
  kernels::multiply_dense(matrix, pass);
  return {sums.data(), sums.data() + matrix.columns()};
}

}  // namespace

Vector weighted_rows(const DenseMatrix& matrix, const Vector& by_row) {
  return column_sums(matrix, {.row_factors = by_row.data()});
}

void DensePlan::weigh(const DenseMatrix& costs, const LineValues& weights, double epsilon,
                      LineValues& potentials) {
  Buffer<double> columns = costs.as_row(potentials.columns);
  for (std::size_t j = 0; j < costs.columns(); ++j) {
    columns[j] += epsilon * std::log(weights.columns[j]);
  }
  potentials.rows.resize(costs.rows());
  for (std::size_t i = 0; i < costs.rows(); ++i) {
    potentials.rows[i] = -kernels::share_softly(costs.row(i), columns.data(), epsilon,
                                                weights.rows[i], masses_.row(i), costs.stride());
  }
}

Vector DensePlan::times(const Vector& by_column) const {
  Vector sums(masses_.rows());
  kernels::multiply_dense(
      masses_, {.column_factors = masses_.as_row(by_column).data(), .by_row = sums.data()});
  return sums;
}

Vector DensePlan::transposed_times(const Vector& by_row) const {
  return weighted_rows(masses_, by_row);
}

Vector DensePlan::gram_times(const Vector& by_row, const Vector& by_column) const {
  return column_sums(masses_, {by_row.data(), masses_.as_row(by_column).data()});
}

Vector DensePlan::gram_diagonal(const Vector& by_row) const {
  return column_sums(masses_, {.row_factors = by_row.data(), .squared = true});
}

SparsePlan DensePlan::listed(const CostMatrix& matrix, double share) const {
  const Vector& column_weights = matrix.columns().weights;
  auto pattern = std::make_shared<Pattern>(Pattern{.starts = {0}});
  Buffer<double> masses;
  Buffer<std::uint32_t> found(masses_.columns());
  for (std::size_t i = 0; i < masses_.rows(); ++i) {
    const double* row = masses_.row(i);
    const double limit = share * matrix.rows().weights[i];
    std::size_t count = 0;
    for (std::uint32_t j = 0; j < column_weights.size(); ++j) {
      found[count] = j;
      count += row[j] > limit * column_weights[j] ? 1 : 0;
    }
    const std::size_t first = pattern->size();
    pattern->columns.resize(first + count);
    masses.resize(first + count);
    for (std::size_t k = 0; k < count; ++k) {
      pattern->columns[first + k] = found[k];
      masses[first + k] = row[found[k]];
    }
    pattern->starts.push_back(first + count);
  }
  return {matrix, std::move(pattern), std::move(masses)};
}

}  // namespace otdist
