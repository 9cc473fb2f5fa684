#pragma once

#include <array>
#include <cstddef>
#include <span>

// Vector kernels for the many small and middling matrices of the Bures distance, where a call to
// BLAS or LAPACK costs several times its arithmetic.
namespace otdist::kernels {

/// The doubles in the widest vector, and so the problems in a batch.
inline constexpr std::size_t kLanes = 8;
using PerLane = std::array<double, kLanes>;

/// Rows that start on cache lines and are filled up with zeros to a whole number of them.
template <class Real>
struct PaddedRows {
  const Real* values;
  std::size_t count;
  std::size_t stride;
};

/// Entry (i, j) lies at values[i · row_step + j · column_step].
struct Strided {
  double* values;
  std::size_t row_step;
  std::size_t column_step;
};

/// out = left · rightᵀ, on all threads if it is large. Both have one stride. With `lower`, entries
/// above the diagonal may be left out.
template <class Real>
void dot_products(PaddedRows<Real> left, PaddedRows<Real> right, Strided out, bool lower);

/// `kLanes` symmetric tridiagonal matrices, side by side: entry i of a lane is at i · kLanes +
/// lane.
struct Tridiagonals {
  double* diagonal;
  double* off_squared;  ///< Entry i links i − 1 and i.
};

/// Reduces a symmetric matrix to lane 0 of `out`, and destroys it. It is given by its lower
/// triangle, in aligned rows. `stride` and the room for rows are at least `order`, rounded up to
/// `kLanes`. `work` has room for 4 such rows.
void tridiagonalise(double* matrix, std::size_t order, std::size_t stride, Tridiagonals out,
                    double* work);

/// The same for `kLanes` matrices side by side, of `orders` up to `order`. Each entry, also of
/// `work`, is `kLanes` numbers, and `stride` counts entries.
void tridiagonalise_lanes(double* matrices, const PerLane& orders, std::size_t order,
                          std::size_t stride, Tridiagonals out, double* work);

/// One term of √x ≈ Σ weight · x / (x + pole).
struct RootNode {
  double weight;
  double pole;
};
inline constexpr std::size_t kNodesAtOnce = 4;

struct RootTraces {
  PerLane root;
  PerLane inverse_root;
};

/// The traces of (T + shift)^½ and (T + shift)^−½, for each lane's T, whose trace must be at most
/// 1. `nodes` come in multiples of `kNodesAtOnce`.
RootTraces root_traces(Tridiagonals matrices, const PerLane& orders, std::size_t order,
                       double shift, std::span<const RootNode> nodes);

}  // namespace otdist::kernels
