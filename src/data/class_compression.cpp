#include "data/class_compression.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dense.hpp"
#include "data/row_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr std::size_t kBlockRows = 256;

/// Each thread folds blocks of centred, weighted rows into its own square matrix, which starts at
/// zero. A block holds its rows as columns.
template <class Fold>
std::vector<MatrixXd> fold_blocks(const ClassRows& source, Range range, const double* centre,
                                  const Fold& fold) {
  const std::size_t width = source.rows.width();
  std::vector<MatrixXd> sums(thread_count());
  const auto fold_share = [&](Range share, std::size_t part) {
    sums[part].setZero(as_index(width), as_index(width));
    MatrixXd block;
    for (std::size_t first = share.begin; first < share.end; first += kBlockRows) {
      block.resize(as_index(width), as_index(std::min(kBlockRows, share.end - first)));
      for (Index k = 0; k < block.cols(); ++k) {
        const std::size_t row = range.begin + first + static_cast<std::size_t>(k);
        source.rows.centred(row, centre, std::sqrt(source.weights[row]), block.col(k).data());
      }
      fold(sums[part], block);
    }
  };
  sums.resize(parallel_ranges(range.size(), std::max(width, kBlockRows), fold_share));
  return sums;
}

/// Each thread's part of the covariance, by a kernel that needs none of the copies that BLAS makes.
std::vector<MatrixXd> narrow_parts(const ClassRows& source, Range range, const double* centre) {
  const std::size_t width = source.rows.width();
  const std::size_t side = round_up(width, kernels::kOuterStep);
  std::vector<MatrixXd> sums(thread_count());
  const std::size_t grain = 1 + row_grain(source.rows) / divide_up(width, kernels::kOuterStep);
  sums.resize(parallel_ranges(range.size(), grain, [&](Range share, std::size_t part) {
    Buffer<double> sum(side * side, 0.0);
    kernels::add_outer_products(source.rows, {range.begin + share.begin, range.begin + share.end},
                                source.weights.data(), centre, sum.data(), side);
    sums[part] = Eigen::Map<MatrixXd>(sum.data(), as_index(side), as_index(side))
                     .topLeftCorner(as_index(width), as_index(width));
  }));
  return sums;
}

/// Its lower triangle.
MatrixXd covariance(const ClassRows& source, Range range, const double* centre) {
  constexpr std::size_t kWidestForKernel = 256;
  std::vector<MatrixXd> sums =
      source.rows.width() <= kWidestForKernel
          ? narrow_parts(source, range, centre)
          : fold_blocks(source, range, centre, [](MatrixXd& sum, const MatrixXd& block) {
              sum.selfadjointView<Eigen::Lower>().rankUpdate(block);
            });
  for (std::size_t part = 1; part < sums.size(); ++part) sums[0] += sums[part];
  return std::move(sums[0]);
}

/// Factors the correlations of the features that vary, so that each keeps its own digits.
Compressed cholesky_factor(MatrixXd matrix, double* out) {
  const Index width = matrix.rows();
  const Eigen::VectorXd deviations = matrix.diagonal().cwiseSqrt();
  std::vector<Index> varying;
  for (Index k = 0; k < width; ++k) {
    if (deviations[k] > 0) varying.push_back(k);
  }
  if (varying.empty()) return {};
  const Index order = as_index(varying.size());
  const Index* const feature = varying.data();
  const Eigen::VectorXd scales = deviations(varying).cwiseInverse();
  for (Index j = 0; j < order; ++j) {
    for (Index i = j + 1; i < order; ++i) {
      matrix(i, j) = matrix(feature[i], feature[j]) * scales[i] * scales[j];
    }
    matrix(j, j) = 1;
  }

  const double noise = (16 + 4 * std::sqrt(static_cast<double>(order))) * kRoundoff<double>;
  Eigen::VectorX<lapack_int> pivots(order);
  Eigen::VectorXd work(2 * order);
  lapack_int rank = 0;
  LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', as_lapack(order), matrix.data(), as_lapack(width),
                      pivots.data(), &rank, noise, work.data());

  Eigen::Map<MatrixXd> rows(out, width, rank);
  rows.setZero();
  Eigen::VectorX<Index> place(order);
  double lost = 0;
  for (Index i = 0; i < order; ++i) {
    place[i] = feature[pivots[i] - 1];
    // Noise in a variance v moves its root by noise / √v, and by √noise at most.
    const double pivot = i < rank ? square(matrix(i, i)) : noise;
    lost += square(deviations[place[i]] * noise) / pivot;
  }
  for (Index j = 0; j < rank; ++j) {
    for (Index i = j; i < order; ++i) rows(place[i], j) = matrix(i, j) * deviations[place[i]];
  }
  return {static_cast<std::size_t>(rank), 2 * std::sqrt(lost)};
}

/// Makes `triangle` the R factor of itself stacked on `rows`.
void absorb(MatrixXd& triangle, MatrixXd rows) {
  const lapack_int width = as_lapack(triangle.rows());
  const lapack_int count = as_lapack(rows.rows());
  const lapack_int panel = std::min(width, 32);
  MatrixXd reflectors(panel, width);
  MatrixXd work(panel, width);
  LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, count, width, 0, panel, triangle.data(), width, rows.data(),
                      count, reflectors.data(), panel, work.data());
}

Compressed qr_factor(const ClassRows& source, Range range, const double* centre, double* out) {
  std::vector<MatrixXd> parts =
      fold_blocks(source, range, centre,
                  [](MatrixXd& sum, const MatrixXd& block) { absorb(sum, block.transpose()); });
  MatrixXd& triangle = parts[0];
  for (std::size_t part = 1; part < parts.size(); ++part) absorb(triangle, std::move(parts[part]));

  // Pivoting moves the rows that hold only noise to the end, where they are cut off.
  const Index width = triangle.rows();
  const double noise =
      (8 + std::sqrt(static_cast<double>(range.size()))) * kRoundoff<double> * triangle.norm();
  Eigen::VectorX<lapack_int> pivots = Eigen::VectorX<lapack_int>::Zero(width);
  Eigen::VectorXd scales(width);
  check_lapack(LAPACKE_dgeqp3(LAPACK_COL_MAJOR, as_lapack(width), as_lapack(width), triangle.data(),
                              as_lapack(width), pivots.data(), scales.data()));
  triangle.triangularView<Eigen::StrictlyLower>().setZero();
  Index rank = width;
  while (rank > 0 && std::abs(triangle(rank - 1, rank - 1)) <= noise) --rank;

  Eigen::Map<MatrixXd> rows(out, width, rank);
  for (Index k = 0; k < width; ++k) rows.row(pivots[k] - 1) = triangle.col(k).head(rank);
  return {static_cast<std::size_t>(rank), noise + triangle.bottomRows(width - rank).norm()};
}

}  // namespace

Compressed compress_rows(const ClassRows& source, Range range, const double* centre,
                         double relative_slack, double* out) {
  MatrixXd matrix = covariance(source, range, centre);
  const double norm = std::sqrt(matrix.trace());
  const Compressed factor = cholesky_factor(std::move(matrix), out);
  return factor.slack <= relative_slack * norm ? factor : qr_factor(source, range, centre, out);
}

}  // namespace otdist
