#pragma once

#include <cstddef>

// Vector kernels on single rows of floats or doubles. All compute in float64.
namespace otdist::kernels {

template <class X, class Y>
double squared_distance(const X* x, const Y* y, std::size_t width);

/// out = (x − origin) · scale.
template <class In, class Out>
void centre(const In* x, const double* origin, double scale, std::size_t width, Out* out);

/// sum += weight · x.
template <class In>
void add_scaled(const In* x, double weight, std::size_t width, double* sum);

}  // namespace otdist::kernels
