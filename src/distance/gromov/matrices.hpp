#pragma once

#include "core/dense.hpp"
#include "data/sample.hpp"
#include "parallel/threads.hpp"

namespace otdist {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Each row less `mean` and in `unit`s, followed by its squared length.
inline RowMatrix points_and_lengths(const Rows& rows, const std::vector<double>& mean,
                                    double unit) {
  const Eigen::Index width = as_index(rows.width());
  RowMatrix points(as_index(rows.size()), width + 1);
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t) {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      auto point = points.row(as_index(row));
      rows.centred(row, mean.data(), 1 / unit, point.data());
      point(width) = point.head(width).squaredNorm();
    }
  });
  return points;
}

/// factor · factorᵀ.
template <class Factor>
RowMatrix gram_of(const Factor& factor) {
  RowMatrix gram = RowMatrix::Zero(factor.rows(), factor.rows());
  if (factor.cols() > 0) gram.selfadjointView<Eigen::Lower>().rankUpdate(factor);
  gram.triangularView<Eigen::StrictlyUpper>() = gram.transpose();
  return gram;
}

}  // namespace otdist
