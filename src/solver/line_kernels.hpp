#pragma once

#include <cstddef>

namespace otdist::kernels {

/// (Σ weight · |value|^p)^(1/p), with no overflow or underflow on the way.
double weighted_norm(const double* values, const double* weights, std::size_t count, double p);

}  // namespace otdist::kernels
