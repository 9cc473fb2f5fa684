#pragma once

#include <cstddef>
#include <span>

#include "core/random.hpp"

// Vector kernels of the sliced measures. `Real` is float or double.
namespace otdist::kernels {

/// Independent standard normals.
void draw_normals(RandomStream& random, std::span<float> out);

/// The map from x to `offset + slope · x`.
struct Affine {
  double offset = 0;
  double slope = 1;
};

/// out = map(values). `out` may lie at or before `values`.
template <class Real>
void apply_affine(Affine map, const Real* values, std::size_t count, Real* out);

/// Σ weight · P(map(value)) in float64, where P has `coefficients` from the constant term up.
template <class Real>
double polynomial_sum(std::span<const double> coefficients, Affine map, const Real* values,
                      const double* weights, std::size_t count);

}  // namespace otdist::kernels
