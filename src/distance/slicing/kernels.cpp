#include "distance/slicing/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distance/slicing/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Doubles = hn::ScalableTag<double>;

/// Normals come in blocks of a fixed size, so that they do not depend on the vector width.
constexpr std::size_t kPairs = 16;

/// 23 random bits as a number in (0, 1).
HWY_INLINE hn::Vec<Floats> to_uniform(const std::int32_t* bits) {
  const Floats d;
  const auto whole = hn::ConvertTo(d, hn::LoadU(hn::RebindToSigned<Floats>(), bits));
  return hn::MulAdd(whole, hn::Set(d, 0x1p-23F), hn::Set(d, 0x1p-24F));
}

/// 2 · kPairs standard normals, by the Box-Muller transform.
HWY_INLINE void draw_block(RandomStream& random, float* out) {
  const Floats d;
  std::array<std::int32_t, kPairs> radii{};
  std::array<std::int32_t, kPairs> angles{};
  for (std::size_t k = 0; k < kPairs; ++k) {
    const std::uint64_t bits = random.bits();
    radii[k] = static_cast<std::int32_t>(bits >> 41);
    angles[k] = static_cast<std::int32_t>(bits & 0x7fffff);
  }
  for (std::size_t k = 0; k < kPairs; k += hn::Lanes(d)) {
    const auto radius = hn::Sqrt(hn::Mul(hn::Set(d, -2.0F), hn::Log(d, to_uniform(&radii[k]))));
    const auto angle = hn::Mul(hn::Set(d, 2 * std::numbers::pi_v<float>), to_uniform(&angles[k]));
    hn::StoreU(hn::Mul(radius, hn::Cos(d, angle)), d, out + k);
    hn::StoreU(hn::Mul(radius, hn::Sin(d, angle)), d, out + kPairs + k);
  }
}

void draw_normals(RandomStream& random, std::span<float> out) {
  std::array<float, 2 * kPairs> block{};
  for (std::size_t k = 0; k < out.size(); k += block.size()) {
    draw_block(random, block.data());
    std::copy_n(block.begin(), std::min(block.size(), out.size() - k), &out[k]);
  }
}

template <class Real>
void apply_affine(Affine map, const Real* values, std::size_t count, Real* out) {
  const hn::ScalableTag<Real> d;
  const auto slope = static_cast<Real>(map.slope);
  const auto offset = static_cast<Real>(map.offset);
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= count; k += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, values + k);
    hn::StoreU(hn::MulAdd(x, hn::Set(d, slope), hn::Set(d, offset)), d, out + k);
  }
  for (; k < count; ++k) out[k] = values[k] * slope + offset;
}

template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const double* x) {
  return hn::LoadU(d, x);
}
template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const float* x) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), x));
}

/// `polynomial_sum` for a `count` that is a multiple of the lanes of `d`.
template <class D, class Real>
HWY_INLINE double sum_in_lanes(D d, std::span<const double> coefficients, Affine map,
                               const Real* values, const double* weights, std::size_t count) {
  auto sum = hn::Zero(d);
  for (std::size_t k = 0; k < count; k += hn::Lanes(d)) {
    const auto x =
        hn::MulAdd(load_wide(d, values + k), hn::Set(d, map.slope), hn::Set(d, map.offset));
    auto y = hn::Set(d, coefficients.back());
    for (std::size_t order = coefficients.size() - 1; order-- > 0;) {
      y = hn::MulAdd(y, x, hn::Set(d, coefficients[order]));
    }
    sum = hn::MulAdd(y, hn::LoadU(d, weights + k), sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

template <class Real>
double polynomial_sum(std::span<const double> coefficients, Affine map, const Real* values,
                      const double* weights, std::size_t count) {
  const std::size_t whole = count - count % hn::Lanes(Doubles());
  return sum_in_lanes(Doubles(), coefficients, map, values, weights, whole) +
         sum_in_lanes(hn::CappedTag<double, 1>(), coefficients, map, values + whole,
                      weights + whole, count - whole);
}

const auto& slicing_kernels() {
  static constexpr std::tuple kInstances(&draw_normals, &apply_affine<float>, &apply_affine<double>,
                                         &polynomial_sum<float>, &polynomial_sum<double>);
  return kInstances;
}

}  // namespace
}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(slicing_kernels);

namespace {

/// The best target's instance of the kernel that has the type of `function`.
template <class Function>
Function best(Function /*function*/) {
  return std::get<Function>(HWY_DYNAMIC_DISPATCH(slicing_kernels)());
}

}  // namespace

void draw_normals(RandomStream& random, std::span<float> out) {
  const auto kernel = best(&draw_normals);
  kernel(random, out);
}

template <class Real>
void apply_affine(Affine map, const Real* values, std::size_t count, Real* out) {
  const auto kernel = best(&apply_affine<Real>);
  kernel(map, values, count, out);
}

template <class Real>
double polynomial_sum(std::span<const double> coefficients, Affine map, const Real* values,
                      const double* weights, std::size_t count) {
  return best(&polynomial_sum<Real>)(coefficients, map, values, weights, count);
}

template void apply_affine(Affine, const float*, std::size_t, float*);
template void apply_affine(Affine, const double*, std::size_t, double*);
template double polynomial_sum(std::span<const double>, Affine, const float*, const double*,
                               std::size_t);
template double polynomial_sum(std::span<const double>, Affine, const double*, const double*,
                               std::size_t);

}  // namespace otdist::kernels
#endif
