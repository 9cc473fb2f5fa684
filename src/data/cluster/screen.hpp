#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "data/frame.hpp"

// Clustering must decide alike however its rows are tiled, and a float32 product's rounding depends
// on the tiling. So the product only bounds each distance, in the worst case, and what the bounds
// leave open is decided by `Rows::squared_distance`.
namespace otdist {

/// Rows with a float32 copy in a frame.
class ScreenedRows {
 public:
  ScreenedRows(Rows rows, const Frame& frame);

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }

 private:
  friend class ScreenTile;

  Rows rows_;
  double squared_unit_;
  Buffer<float> values_;
  Buffer<float> low_norms_;  ///< The squared length, less the row's part of the error.
  Buffer<float> margins_;    ///< Twice that part.
};

/// Bounds on the squared distances between some rows of two sets in one frame. Each thread needs
/// its own.
class alignas(64) ScreenTile {
 public:
  /// A size for either side at which the product is efficient and the tile stays in the cache.
  static constexpr std::size_t kSide = 256;

  void compute(const ScreenedRows& left, Range rows, const ScreenedRows& right, Range columns);

  /// Here and below, `row` and `column` count from the start of their sets.
  [[nodiscard]] double upper(std::size_t row, std::size_t column) const {
    return (double{lowers(row)[column - columns_.begin]} + left_->margins_[row] +
            right_->margins_[column]) *
           left_->squared_unit_;
  }

  [[nodiscard]] double exact(std::size_t row, std::size_t column) const {
    return left_->rows_.squared_distance(row, right_->rows_, column);
  }

  /// The column with the least lower bound.
  [[nodiscard]] std::size_t likely_nearest(std::size_t row) const;

  /// Sets `found` to the columns whose squared distance may be `limit` or less, in order.
  void columns_within(std::size_t row, double limit, std::vector<std::size_t>& found) const;

 private:
  [[nodiscard]] const float* lowers(std::size_t row) const {
    return &lowers_[(row - rows_.begin) * columns_.size()];
  }

  const ScreenedRows* left_ = nullptr;
  const ScreenedRows* right_ = nullptr;
  Range rows_;
  Range columns_;
  Buffer<float> lowers_;
};

inline std::size_t tile_count(std::size_t rows) { return divide_up(rows, ScreenTile::kSide); }

inline Range tile_range(std::size_t rows, std::size_t tile) {
  return {tile * ScreenTile::kSide, std::min(rows, (tile + 1) * ScreenTile::kSide)};
}

}  // namespace otdist
