#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "cost/cloud.hpp"

namespace otdist {

/// The numbers in which tiles of inner products are computed, from fastest to finest.
enum class Format : std::uint8_t { int16, float32, float64 };

/// Narrow rows gain nothing from integers.
inline Format quickest_format(std::size_t width) {
  return width >= 24 ? Format::int16 : Format::float32;
}

/// The unit roundoff of the exponents that tiles in `format` hold.
inline double exponent_roundoff(Format format) {
  return format == Format::float64 ? kRoundoff<double> : kRoundoff<float>;
}

/// The computed 2 x·y lies within this times |x|² + |y|² of the true one.
double product_error(Format format, std::size_t width);

/// Centred rows, scaled to about unit length and laid out for products of tile with tile. The
/// rows and the cloud must outlive it.
class PackedRows {
 public:
  /// What rounding to int16 made of a row, in the units of the features.
  struct Rounded {
    double quantum = 0;  ///< What 1 stands for.
    double squared_radius = 0;
  };

  /// A row is rounded alike wherever it has the same key, and independently of all others.
  PackedRows(const Rows& rows, const std::vector<Range>& tiles, const Cloud::Whole& whole,
             const std::vector<double>& squared_radii, const std::vector<std::size_t>& keys,
             Format format);

  [[nodiscard]] Format format() const { return format_; }
  /// The length that became 1.
  [[nodiscard]] double unit() const { return unit_; }
  /// By row. Empty unless the format is int16.
  [[nodiscard]] const std::vector<Rounded>& rounded() const { return rounded_; }

  /// The inner products of one of these tiles with one of `other`'s. `out` has room for both
  /// tiles' sizes rounded up to `kTileStep`. Doubles are for float64, floats for the rest.
  void multiply(std::size_t tile, const PackedRows& other, std::size_t other_tile, float* out,
                std::size_t stride) const;
  void multiply(std::size_t tile, const PackedRows& other, std::size_t other_tile, double* out,
                std::size_t stride) const;

 private:
  void quantise(const std::vector<double>& squared_radii, const std::vector<std::size_t>& keys);
  /// Returns the row's quantum, in units.
  float quantise_row(std::size_t row, double squared_radius, std::size_t key,
                     std::vector<float>& scratch, std::int32_t* pairs);
  template <class Real>
  void centre_rows(Range range, Real* out) const;
  template <class Real>
  void keep_if_narrow();
  /// A tile's rows: kept ones, or else centred into `scratch`.
  template <class Real>
  const Real* tile_rows(std::size_t tile, Buffer<Real>& scratch) const;
  template <class Real>
  void multiply_reals(std::size_t tile, const PackedRows& other, std::size_t other_tile, Real* out,
                      std::size_t stride) const;

  const Rows& rows_;
  const std::vector<double>& centre_;
  Format format_;
  std::size_t width_;
  double unit_;
  std::vector<Range> tiles_;
  std::size_t tile_rows_;
  std::tuple<Buffer<float>, Buffer<double>> kept_;
  Buffer<std::int32_t> panels_;
  std::vector<float> quanta_;  ///< What 1 stands for in each row of the panels.
  std::vector<Rounded> rounded_;
};

}  // namespace otdist
