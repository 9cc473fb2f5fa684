#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Vector kernels on tiles of floats or doubles. Lengths are multiples of `kTileStep`, unless the
// argument is a span or a comment says otherwise.
namespace otdist::kernels {

/// The exponent of an entry that is left out. It is finite, so that no NaN can come of it.
inline constexpr float kAbsent = -1e30F;
/// Exponents count as no more than this in sums, which keeps float32 from overflowing.
inline constexpr float kHighestExponent = 60;

/// Rows of a tile that share a label.
template <class Real>
struct TileRows {
  const Real* products;
  Real* exponents;
  std::size_t stride;
  std::size_t rows;
  std::size_t columns;
  double p;
  Real scale;
  const Real* row_terms;
  const Real* column_terms;
  const Real* row_norms;     ///< Not read at p = 2.
  const Real* column_norms;  ///< Not read at p = 2.
  const Real* mask;          ///< 0 or `kAbsent` for each column.
  Real* column_tops;
};

/// Writes exponent = row term + column term − (norms + scale · product)^(p/2) + mask. Returns the
/// largest before masking, and leaves each column's in `column_tops`.
template <class Real>
Real exponents(const TileRows<Real>& tile);

template <class Real>
Real maximum(const Real* values, std::size_t count);

/// Σ weight · exp(exponent − shift).
template <class Real>
Real weighted_exponentials(const Real* exponents, const Real* weights, Real shift,
                           std::size_t count);

/// sums += weight · exp(exponent), for the exponents above `negligible`.
template <class Real>
void add_exponentials(const Real* exponents, Real weight, Real negligible, Real* sums,
                      std::size_t count);

/// One row of a tile, and what a sketch needs to know to sum and sample it.
template <class Real>
struct RowScan {
  const Real* exponents;
  std::size_t columns;
  Real floor;       ///< If all exponents are below this, the row is passed over.
  Real negligible;  ///< Exponents below this may be left out of the sums.
  Real row_weight;
  const Real* column_weights;
  Real* column_sums;  ///< Receives row_weight · exp(exponent).

  const Real* noise;
  Real row_log_weight;
  Real row_threshold;
  const Real* column_log_weights;
  const Real* column_thresholds;
  /// Receive the columns where exponent + noise + the other line's log weight passes the row's
  /// threshold, and the column's.
  std::uint32_t* row_hits;
  std::uint32_t* column_hits;
};

struct RowSums {
  double mass = 0;    ///< Σ column_weight · exp(exponent).
  double moment = 0;  ///< The same, times the exponent.
  std::size_t row_hits = 0;
  std::size_t column_hits = 0;
};

template <class Real>
RowSums scan_row(const RowScan<Real>& row);

/// The largest value + slope · offset among `count` points, which may be any number. Their
/// offsets are stored one axis after another, `stride` apart.
double affine_maximum(const double* values, const double* offsets, std::size_t stride,
                      std::span<const double> slope, std::size_t count);

/// terms = bases + shift − |places − place|^p.
void terms_on_line(const double* bases, double shift, const double* places, double place, double p,
                   double* terms, std::size_t count);

/// Replaces each value by its exponential; by 0 below −600. None may be above 700.
void exponentiate(std::span<double> values);

}  // namespace otdist::kernels
