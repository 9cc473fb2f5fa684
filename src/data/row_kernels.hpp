#pragma once

#include <cstddef>

#include "core/arithmetic.hpp"

namespace otdist {
class Rows;
}

// Vector kernels on rows of floats or doubles. All compute in float64.
namespace otdist::kernels {

template <class X, class Y>
double squared_distance(const X* x, const Y* y, std::size_t width);

/// out = (x − origin) · scale.
template <class In, class Out>
void centre(const In* x, const double* origin, double scale, std::size_t width, Out* out);

/// sum += weight · x.
template <class In>
void add_scaled(const In* x, double weight, std::size_t width, double* sum);

/// Writes one for each row of `range`.
void squared_distances(const Rows& rows, Range range, const double* point, double* out);

/// sum += Σ weight · (row − origin). `weights` has one for each of all the rows.
void add_offsets(const Rows& rows, Range range, const double* weights, const double* origin,
                 double* sum);

inline constexpr std::size_t kOuterStep = 8;

/// sum += Σ weight · (row − origin)(row − origin)ᵀ, in the lower triangle at least. `sum` is
/// column-major and square, and its side is the width rounded up to `kOuterStep`.
void add_outer_products(const Rows& rows, Range range, const double* weights, const double* origin,
                        double* sum, std::size_t side);

}  // namespace otdist::kernels
