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
  std::size_t rows = 0;  ///< A multiple of half a panel on the left, and of two on the right.
};

struct Quantised {
  float scale = 0;
  std::int32_t squared_length = 0;
};

/// Scales `values`, of length at most 1, by `share` of the most that int16 entries and int32 inner
/// products allow. Then rounds them up or down at random, so without bias. `count` is a multiple of
/// `kQuantiseStep`.
Quantised quantise(const float* values, std::size_t count, float share, std::uint32_t seed,
                   std::int32_t* pairs);

/// Makes a panel of `kPanelRows` rows that lie `stride` pairs apart, a multiple of 16.
void fill_panel(const std::int32_t* rows, std::size_t stride, std::size_t pairs,
                std::int32_t* panel);

/// out = left · rightᵀ, scaled by the rows' quanta.
void multiply_panels(const Panels& left, const Panels& right, std::size_t pairs, float* out,
                     std::size_t stride);

}  // namespace otdist::kernels
