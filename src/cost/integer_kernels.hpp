#pragma once

#include <cstddef>
#include <cstdint>

// Matrix products in 16-bit integers, which BLAS lacks: twice the arithmetic rate of float32, on
// half the bytes.
namespace otdist::kernels {

inline constexpr std::size_t kPanelRows = 16;
inline constexpr std::size_t kQuantiseStep = 16;

/// Rows in panels of `kPanelRows`. A panel holds, for each pair of features in turn, that pair of
/// int16 for each of its rows.
struct Panels {
  const std::int32_t* pairs = nullptr;
  const float* quanta = nullptr;  ///< Each row's scale.
  std::size_t rows = 0;           ///< A multiple of two panels.
};

/// Rounds values + dither to pairs of int16. `count` is a multiple of `kQuantiseStep`.
void quantise(const float* values, const float* dither, std::size_t count, std::int32_t* pairs);

/// out = left · rightᵀ, scaled by the rows' quanta.
void multiply_panels(const Panels& left, const Panels& right, std::size_t pairs, float* out,
                     std::size_t stride);

}  // namespace otdist::kernels
