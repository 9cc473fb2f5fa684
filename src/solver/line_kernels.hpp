#pragma once

#include <cstddef>

namespace otdist::kernels {

double largest_magnitude(const float* values, std::size_t count);
double largest_magnitude(const double* values, std::size_t count);

/// (Σ weight · |value|^p)^(1/p), with no overflow or underflow on the way.
double weighted_norm(const double* values, const double* weights, std::size_t count, double p);

}  // namespace otdist::kernels
