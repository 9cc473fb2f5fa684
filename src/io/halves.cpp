#include "io/halves.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/halves.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::io::HWY_NAMESPACE {

std::size_t widen([[maybe_unused]] const std::byte* stored, [[maybe_unused]] std::size_t count,
                  [[maybe_unused]] float* out) {
  std::size_t k = 0;
  // Where Highway 1.0 emulates the instruction, it turns infinity and NaN into numbers.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  for (; k + hn::Lanes(floats) <= count; k += hn::Lanes(floats)) {
    const auto narrow = hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(stored) + k);
    hn::StoreU(hn::PromoteTo(floats, narrow), floats, out + k);
  }
#endif
  return k;
}

}  // namespace otdist::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::io {

HWY_EXPORT(widen);

std::size_t widen_halves(const std::byte* stored, std::size_t count, float* out) {
  return HWY_DYNAMIC_DISPATCH(widen)(stored, count, out);
}

}  // namespace otdist::io
#endif
