#pragma once

#include <cstddef>

namespace otdist {

/// out = left · rightᵀ, for row-major `left` (rows × width), `right` (columns × width) and `out`,
/// whose rows lie `out_stride` apart. Inside `parallel_for` it runs on the calling thread.
void multiply_transposed(const float* left, const float* right, std::size_t rows,
                         std::size_t columns, std::size_t width, float* out,
                         std::size_t out_stride);
void multiply_transposed(const double* left, const double* right, std::size_t rows,
                         std::size_t columns, std::size_t width, double* out,
                         std::size_t out_stride);

}  // namespace otdist
