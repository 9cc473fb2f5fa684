#pragma once

#include <algorithm>
#include <span>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "solver/vectors.hpp"

namespace otdist {

/// A matrix that fits in one core's cache, with its rows padded to whole vectors.
class DenseMatrix {
 public:
  static constexpr std::size_t kStep = 8;

  /// Every entry starts as `padding`, and those past a row's end keep it.
  DenseMatrix(std::size_t rows, std::size_t columns, double padding)
      : rows_(rows),
        columns_(columns),
        stride_(round_up(columns, kStep)),
        values_(rows * stride_, padding) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] double* row(std::size_t i) { return &values_[i * stride_]; }
  [[nodiscard]] const double* row(std::size_t i) const { return &values_[i * stride_]; }

  /// A value for each column, aligned and padded with zeros like a row.
  [[nodiscard]] Buffer<double> as_row(std::span<const double> values) const {
    Buffer<double> padded(stride_, 0);
    std::ranges::copy(values, padded.begin());
    return padded;
  }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::size_t stride_;
  Buffer<double> values_;
};

/// After these, a dense solver leaves its problem to the general one.
inline constexpr std::int64_t kMostDenseIterations = 3000;

/// The padding of a matrix of costs. It is finite, so that no NaN can come of it.
inline constexpr double kNoEntry = 1e290;

}  // namespace otdist
