#include "data/cluster/screen_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/cluster/screen_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;

void products_to_distances(const float* row_norms, std::size_t rows, const float* column_norms,
                           std::size_t columns, float* tile) {
  const Floats d;
  for (std::size_t i = 0; i < rows; ++i, tile += columns) {
    std::size_t j = 0;
    for (; j + hn::Lanes(d) <= columns; j += hn::Lanes(d)) {
      const auto norms = hn::Add(hn::Set(d, row_norms[i]), hn::LoadU(d, column_norms + j));
      hn::StoreU(hn::NegMulAdd(hn::Set(d, 2.0F), hn::LoadU(d, tile + j), norms), d, tile + j);
    }
    for (; j < columns; ++j) tile[j] = row_norms[i] + column_norms[j] - 2 * tile[j];
  }
}

std::size_t place_of_least(const float* values, std::size_t count) {
  const Floats d;
  const std::size_t whole = count - count % hn::Lanes(d);
  auto lows = hn::Set(d, values[0]);
  for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
    lows = hn::Min(lows, hn::LoadU(d, values + k));
  }
  float least = hn::GetLane(hn::MinOfLanes(d, lows));
  for (std::size_t k = whole; k < count; ++k) least = std::min(least, values[k]);
  for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
    const auto lane = hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, values + k), hn::Set(d, least)));
    if (lane >= 0) return k + static_cast<std::size_t>(lane);
  }
  return static_cast<std::size_t>(std::find(values + whole, values + count, least) - values);
}

void find_at_most(const float* values, std::size_t count, float limit, std::size_t first,
                  std::vector<std::size_t>& found) {
  const Floats d;
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= count; k += hn::Lanes(d)) {
    std::array<std::uint8_t, 8> mask{};
    hn::StoreMaskBits(d, hn::Le(hn::LoadU(d, values + k), hn::Set(d, limit)), mask.data());
    for (unsigned bits = mask[0] | unsigned{mask[1]} << 8U; bits != 0; bits &= bits - 1) {
      found.push_back(first + k + static_cast<std::size_t>(std::countr_zero(bits)));
    }
  }
  for (; k < count; ++k) {
    if (values[k] <= limit) found.push_back(first + k);
  }
}

}  // namespace
}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(products_to_distances);
HWY_EXPORT(place_of_least);
HWY_EXPORT(find_at_most);

void products_to_distances(const float* row_norms, std::size_t rows, const float* column_norms,
                           std::size_t columns, float* tile) {
  HWY_DYNAMIC_DISPATCH(products_to_distances)(row_norms, rows, column_norms, columns, tile);
}

std::size_t place_of_least(const float* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(place_of_least)(values, count);
}

void find_at_most(const float* values, std::size_t count, float limit, std::size_t first,
                  std::vector<std::size_t>& found) {
  HWY_DYNAMIC_DISPATCH(find_at_most)(values, count, limit, first, found);
}

}  // namespace otdist::kernels
#endif
