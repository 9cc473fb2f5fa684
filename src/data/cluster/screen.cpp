#include "data/cluster/screen.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/blas.hpp"
#include "data/cluster/screen_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Covers what underflows in float32.
constexpr double kLeastError = 1e-30;

}  // namespace

ScreenedRows::ScreenedRows(Rows rows, const Frame& frame)
    : rows_(std::move(rows)),
      squared_unit_(square(frame.unit)),
      values_(size() * rows_.width()),
      low_norms_(size()),
      margins_(size()) {
  const std::size_t width = rows_.width();
  // A product of `width` terms errs by at most this share of |x|² + |y|², with room for the
  // roundings before and after it.
  const double error_share = std::expm1(static_cast<double>(width + 16) * kRoundoff<float>);
  parallel_ranges(size(), row_grain(rows_), [&](Range range, std::size_t) {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      frame.place(rows_, row, &values_[row * width]);
      const double norm = rows_.squared_distance(row, frame.centre.data()) / squared_unit_;
      const double error = error_share * norm + kLeastError;
      low_norms_[row] = static_cast<float>(norm - error);
      margins_[row] = static_cast<float>(2 * error);
    }
  });
}

void ScreenTile::compute(const ScreenedRows& left, Range rows, const ScreenedRows& right,
                         Range columns) {
  left_ = &left;
  right_ = &right;
  rows_ = rows;
  columns_ = columns;
  const std::size_t width = left.rows_.width();
  lowers_.resize(rows.size() * columns.size());
  multiply_transposed(&left.values_[rows.begin * width], &right.values_[columns.begin * width],
                      rows.size(), columns.size(), width, lowers_.data(), columns.size());
  kernels::products_to_distances(&left.low_norms_[rows.begin], rows.size(),
                                 &right.low_norms_[columns.begin], columns.size(), lowers_.data());
}

std::size_t ScreenTile::likely_nearest(std::size_t row) const {
  return columns_.begin + kernels::place_of_least(lowers(row), columns_.size());
}

void ScreenTile::columns_within(std::size_t row, double limit,
                                std::vector<std::size_t>& found) const {
  const double in_frame =
      std::min(limit / left_->squared_unit_, double{std::numeric_limits<float>::max()});
  found.clear();
  // Rounding is monotonic, so a float at or below the limit stays so.
  kernels::find_at_most(lowers(row), columns_.size(), static_cast<float>(in_frame), columns_.begin,
                        found);
}

}  // namespace otdist
