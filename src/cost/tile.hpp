#pragma once

#include <cstddef>
#include <variant>

#include "core/arithmetic.hpp"

namespace otdist {

/// The exponents (f_i + g_j − C_ij) / ε of one tile, never below their true values.
template <class Real>
struct Tile {
  std::size_t row_tile = 0;
  std::size_t column_tile = 0;
  Range rows;  ///< In the block.
  Range columns;
  /// Rows have this many exponents: those past `columns` are `kernels::kAbsent`.
  std::size_t padded_columns = 0;
  const Real* exponents = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] const Real* row(std::size_t block_row) const {
    return exponents + (block_row - rows.begin) * stride;
  }
};

using AnyTile = std::variant<Tile<float>, Tile<double>>;

/// What a sweep feeds. Threads call it at once, but never for the same row tile.
class TileConsumer {
 public:
  TileConsumer() = default;
  TileConsumer(const TileConsumer&) = delete;
  TileConsumer& operator=(const TileConsumer&) = delete;
  virtual ~TileConsumer() = default;

  /// The sweep may skip the tile if all its exponents lie below this.
  [[nodiscard]] virtual double floor(std::size_t row_tile, std::size_t column_tile) const = 0;
  virtual void take(const AnyTile& tile, std::size_t thread) = 0;
};

}  // namespace otdist
