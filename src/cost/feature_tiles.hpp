#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "cost/cost_matrix.hpp"

namespace otdist {

/// Squared distances by tile, as row_norm + column_norm + scale · product. Each cloud is centred on
/// its own mean, so the offset between them costs no digits, and the norms are lowered by the
/// rounding error, so a tile never overstates a distance.
class FeatureTiles {
 public:
  FeatureTiles(const CostMatrix& matrix, Format format);

  [[nodiscard]] const CostMatrix& matrix() const { return matrix_; }
  [[nodiscard]] Format format() const { return rows_.format(); }
  [[nodiscard]] double product_scale() const {
    return matrix_.is_given() ? 1 : -2 * rows_.unit() * columns_.unit();
  }
  /// On the sides of the block.
  [[nodiscard]] const LineValues& norms() const { return norms_; }
  /// The distance between the rows of every tile's storage.
  [[nodiscard]] std::size_t stride() const { return stride_; }

  /// Collective. Lowers the norms only by what the errors can add up to in the cost of a plan at
  /// `epsilon` that spreads over all the points, since each point's rounding is independent. Tiles
  /// then understate such a cost, but no longer each entry. For int16 at p = 2. Returns the
  /// share of the error that is left, on average.
  double rely_on_averaging(double epsilon);

  /// How much a tile may understate the squared distance of an entry.
  [[nodiscard]] double shortfall(std::size_t row, std::size_t column) const {
    return 2 * (errors_.rows[row] + errors_.columns[column]);
  }

  /// Below this squared distance an entry is to be recomputed from its rows: a root magnifies the
  /// rounding of the products, and beyond float64 there is no finer format to turn to.
  [[nodiscard]] double close_range(std::size_t row, std::size_t column) const {
    return close_factor_ * shortfall(row, column);
  }
  [[nodiscard]] bool recomputes_close_pairs() const { return close_factor_ > 0; }

  /// How far the true cost of an entry may lie above `cost`, which a tile gave.
  [[nodiscard]] double doubt(std::size_t row, std::size_t column, double cost,
                             EntryReader& reader) const {
    if (matrix_.p() == 2) return matrix_.feature_weight() * shortfall(row, column);
    return doubt_at(row, column, cost - reader.label_cost(row, column));
  }

  /// From now on, stores the products that it computes, in up to half of `spare_bytes`, if that is
  /// quicker than computing them again.
  void store_products(std::size_t spare_bytes);

  /// A tile's products: stored ones, or else computed into `scratch`. Threads may ask for
  /// different tiles at once.
  template <class Real>
  const Real* products(std::size_t row_tile, std::size_t column_tile, Real* scratch);

 private:
  [[nodiscard]] double doubt_at(std::size_t row, std::size_t column, double feature_cost) const;
  /// Where the costs are given, they are the products, and the norms are 0.
  template <class Real>
  const Real* gather(std::size_t row_tile, std::size_t column_tile, Real* out) const;

  const CostMatrix& matrix_;
  const PackedRows& rows_;
  const PackedRows& columns_;
  std::size_t stride_;
  double close_factor_;
  LineValues norms_;
  LineValues errors_;
  std::size_t tile_bytes_ = 0;
  Buffer<std::byte> store_;
  std::atomic<std::size_t> used_ = 0;
  std::vector<std::byte*> stored_;  ///< By tile. Empty until storing starts.
};

}  // namespace otdist
