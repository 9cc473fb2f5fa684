#include "cost/integer_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cost/integer_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Sums = hn::CappedTag<std::int32_t, kPanelRows>;
using Floats = hn::Rebind<float, Sums>;
using Sum = hn::Vec<Sums>;

/// As many sums as the registers hold: this many rows by two vectors of columns.
constexpr std::size_t kRows = HWY_TARGET <= HWY_AVX3 ? 8 : 4;

/// Uniform in [−½, ½), and unrelated for different `counters`.
HWY_INLINE hn::Vec<Floats> dither(Sum counters) {
  const hn::RebindToUnsigned<Sums> d;
  auto bits = hn::BitCast(d, counters);
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(d, 0x85ebca6bU));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(d, 0xc2b2ae35U));
  return hn::Mul(hn::ConvertTo(Floats(), hn::BitCast(Sums(), bits)), hn::Set(Floats(), 0x1p-32F));
}

HWY_INLINE float largest_scale(const float* values, std::size_t count) {
  const Floats d;
  auto top = hn::Zero(d);
  for (std::size_t k = 0; k < count; k += hn::Lanes(d)) {
    top = hn::Max(top, hn::Abs(hn::LoadU(d, values + k)));
  }
  // By Cauchy-Schwarz, rows no longer than √2³¹ have int32 products. Rounding adds up to √count.
  return std::min(46339 - std::sqrt(static_cast<float>(count)),
                  32766 / hn::GetLane(hn::MaxOfLanes(d, top)));
}

Quantised quantise(const float* values, std::size_t count, float share, std::uint32_t seed,
                   std::int32_t* pairs) {
  const Floats d;
  const hn::Rebind<std::int16_t, Sums> narrow;
  const hn::RebindToUnsigned<Sums> words;
  const float scale = share * largest_scale(values, count);
  auto counters = hn::Add(hn::Iota(words, 0), hn::Set(words, seed));
  Sum squares = hn::Zero(Sums());
  std::array<std::int16_t, kQuantiseStep> rounded{};
  for (std::size_t first = 0; first < count; first += kQuantiseStep) {
    for (std::size_t k = 0; k < kQuantiseStep; k += hn::Lanes(d)) {
      const Sum whole =
          hn::NearestInt(hn::MulAdd(hn::LoadU(d, values + first + k), hn::Set(d, scale),
                                    dither(hn::BitCast(Sums(), counters))));
      counters = hn::Add(counters, hn::Set(words, static_cast<std::uint32_t>(hn::Lanes(d))));
      squares = hn::Add(squares, hn::Mul(whole, whole));
      hn::StoreU(hn::DemoteTo(narrow, whole), narrow, &rounded[k]);
    }
    std::memcpy(pairs + first / 2, rounded.data(), sizeof(rounded));
  }
  return {scale, hn::GetLane(hn::SumOfLanes(Sums(), squares))};
}

void fill_panel(const std::int32_t* rows, std::size_t stride, std::size_t pairs,
                std::int32_t* panel) {
  // Interleaving four rows leaves each pair's four entries side by side, to be moved as one.
  const Sums d;
  std::array<std::int32_t, 4 * kPanelRows> mixed{};
  for (std::size_t first = 0; first < pairs; first += hn::Lanes(d)) {
    const std::size_t count = std::min(hn::Lanes(d), pairs - first);
    for (std::size_t row = 0; row < kPanelRows; row += 4) {
      const std::int32_t* from = rows + row * stride + first;
      hn::StoreInterleaved4(hn::LoadU(d, from), hn::LoadU(d, from + stride),
                            hn::LoadU(d, from + 2 * stride), hn::LoadU(d, from + 3 * stride), d,
                            mixed.data());
      for (std::size_t k = 0; k < count; ++k) {
        std::memcpy(panel + (first + k) * kPanelRows + row, &mixed[4 * k], 4 * sizeof(*panel));
      }
    }
  }
}

/// Adds to each lane the inner product of the two pairs of int16 in that lane.
HWY_INLINE Sum add_pair_products(Sum sum, Sum left, Sum right) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0 does not use this instruction, and GCC 12 copies the sum around the intrinsic.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
  return sum;
#elif HWY_TARGET == HWY_SCALAR
  const auto low = [](Sum v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  const Sum high = hn::Mul(hn::ShiftRight<16>(left), hn::ShiftRight<16>(right));
  return hn::Add(sum, hn::Add(hn::Mul(low(left), low(right)), high));
#else
  const hn::Repartition<std::int16_t, Sums> halves;
  Sum odd = hn::Zero(Sums());
  const Sum even = hn::ReorderWidenMulAccumulate(Sums(), hn::BitCast(halves, left),
                                                 hn::BitCast(halves, right), hn::Zero(Sums()), odd);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(even, odd));
#endif
}

HWY_INLINE const std::int32_t* row_start(const Panels& panels, std::size_t row, std::size_t pairs) {
  return panels.pairs + row / kPanelRows * kPanelRows * pairs + row % kPanelRows;
}

/// Runs `step` on each of the sums for every pair, then `finish`. They are arguments because
/// vectors of scalable length cannot form an array.
template <class Step, class Finish, class... Held>
HWY_INLINE void with_sums(std::size_t pairs, Step step, Finish finish, Held... sums) {
  if constexpr (sizeof...(Held) < 2 * kRows) {
    with_sums(pairs, step, finish, sums..., hn::Zero(Sums()));
  } else {
    for (std::size_t at = 0; at < pairs * kPanelRows; at += kPanelRows) {
      std::size_t index = 0;
      ((sums = step(sums, at, index++)), ...);
    }
    std::size_t index = 0;
    (finish(sums, index++), ...);
  }
}

void multiply_panels(const Panels& left, const Panels& right, std::size_t pairs, float* out,
                     std::size_t stride) {
  const Sums d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t column = 0; column < right.rows; column += 2 * lanes) {
    const std::array columns = {row_start(right, column, pairs),
                                row_start(right, column + lanes, pairs)};
    for (std::size_t row = 0; row < left.rows; row += kRows) {
      const std::int32_t* rows = row_start(left, row, pairs);
      const auto step = [&](Sum sum, std::size_t at, std::size_t index) HWY_ATTR {
        return add_pair_products(sum, hn::Set(d, rows[at + index / 2]),
                                 hn::LoadU(d, columns[index % 2] + at));
      };
      const auto finish = [&](Sum sum, std::size_t index) HWY_ATTR {
        const std::size_t i = row + index / 2;
        const std::size_t j = column + index % 2 * lanes;
        const auto scale =
            hn::Mul(hn::Set(Floats(), left.quanta[i]), hn::LoadU(Floats(), right.quanta + j));
        hn::StoreU(hn::Mul(hn::ConvertTo(Floats(), sum), scale), Floats(), out + i * stride + j);
      };
      with_sums(pairs, step, finish);
    }
  }
}

}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(quantise);
HWY_EXPORT(fill_panel);
HWY_EXPORT(multiply_panels);

void fill_panel(const std::int32_t* rows, std::size_t stride, std::size_t pairs,
                std::int32_t* panel) {
  HWY_DYNAMIC_DISPATCH(fill_panel)(rows, stride, pairs, panel);
}

Quantised quantise(const float* values, std::size_t count, float share, std::uint32_t seed,
                   std::int32_t* pairs) {
  return HWY_DYNAMIC_DISPATCH(quantise)(values, count, share, seed, pairs);
}

void multiply_panels(const Panels& left, const Panels& right, std::size_t pairs, float* out,
                     std::size_t stride) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(left, right, pairs, out, stride);
}

}  // namespace otdist::kernels
#endif
