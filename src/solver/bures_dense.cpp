#include "solver/bures_dense.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/dense.hpp"

namespace otdist {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Fᵀ / |F|.
MatrixXd unit_columns(const Factor& factor) {
  MatrixXd columns(as_index(factor.width), as_index(factor.rank));
  std::vector<double> scratch;
  factor.write(columns.data(), factor.width, scratch);
  return columns;
}

}  // namespace

Interval newton_schulz_sum(kernels::PaddedRows<double> matrix, std::size_t columns,
                           double accuracy) {
  const Index order = as_index(matrix.count);
  const MatrixXd start = Eigen::Map<const MatrixXd>(matrix.values, as_index(matrix.stride), order)
                             .topRows(as_index(columns));
  const double norm = start.norm();
  if (norm == 0) return {};

  // Singular values under `cutoff` · norm are given up. The others lie in [least, 1], and each step
  // is scaled to raise `least` as far as a cubic can.
  const double wanted = std::clamp(accuracy / (4 * norm), 1e-14, 1e-3);
  const double cutoff = wanted / static_cast<double>(order);
  const double shortfall = wanted / std::sqrt(static_cast<double>(order));
  MatrixXd polar = start / norm;
  MatrixXd gram(order, order);
  double least = cutoff;
  while (1 - least > std::max(shortfall, 1e-15)) {
    // The cap keeps the largest values from passing so near zero that they lose their digits.
    const double stretch = std::min(std::sqrt(3 / (1 + least + square(least))), 1.7);
    gram.setIdentity();
    gram *= 1.5 * stretch;
    gram.selfadjointView<Eigen::Lower>().rankUpdate(polar.transpose(), -std::pow(stretch, 3) / 2);
    polar = polar * gram.selfadjointView<Eigen::Lower>();
    least = stretch * least * (3 - square(stretch * least)) / 2;
  }
  const double sum = polar.cwiseProduct(start).colwise().sum().sum();
  const double rounding = (16 + 2 * std::sqrt(static_cast<double>(columns))) * kRoundoff<double>;
  return {sum * (1 - rounding), sum * (1 + rounding) / least + wanted * norm};
}

double procrustes_residual(const Factor& first, const Factor& second) {
  const MatrixXd left = unit_columns(first);
  const MatrixXd right = unit_columns(second);
  const lapack_int rows = as_lapack(left.cols());
  const lapack_int columns = as_lapack(right.cols());
  MatrixXd product = left.transpose() * right;
  MatrixXd u(rows, rows);
  MatrixXd vt(columns, columns);
  Eigen::VectorXd values(rows);
  check_lapack(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'A', rows, columns, product.data(), rows,
                              values.data(), u.data(), rows, vt.data(), columns));
  MatrixXd residual = second.norm * right * vt.transpose();
  residual.leftCols(rows).noalias() -= first.norm * left * u;
  return residual.colwise().squaredNorm().sum();
}

}  // namespace otdist
