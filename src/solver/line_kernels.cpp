#include "solver/line_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/line_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;

constexpr double kTiny = std::numeric_limits<double>::min();

/// The last `count` values of an array, then zeros.
HWY_INLINE Vector load_tail(const double* values, std::size_t count) {
  std::array<double, hn::MaxLanes(Doubles())> padded{};
  std::copy_n(values, count, padded.begin());
  return hn::LoadU(Doubles(), padded.data());
}

template <class Real>
double largest_magnitude(const Real* values, std::size_t count) {
  const hn::ScalableTag<Real> d;
  auto tops = hn::Zero(d);
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= count; k += hn::Lanes(d)) {
    tops = hn::Max(tops, hn::Abs(hn::LoadU(d, values + k)));
  }
  Real top = hn::GetLane(hn::MaxOfLanes(d, tops));
  for (; k < count; ++k) top = std::max(top, std::abs(values[k]));
  return top;
}

double largest_float(const float* values, std::size_t count) {
  return largest_magnitude(values, count);
}
double largest_double(const double* values, std::size_t count) {
  return largest_magnitude(values, count);
}

/// For `x` from 0 to 1.
HWY_INLINE Vector power(Vector x, double p) {
  const Doubles d;
  if (p == 1) return x;
  if (p == 2) return hn::Mul(x, x);
  const Vector exponent = hn::Mul(hn::Set(d, p), hn::Log(d, hn::Max(x, hn::Set(d, kTiny))));
  return hn::Exp(d, hn::Max(exponent, hn::Set(d, -600.0)));
}

double weighted_norm(const double* values, const double* weights, std::size_t count, double p) {
  const Doubles d;
  const double top = largest_magnitude(values, count);
  if (top < kTiny) return 0;
  const Vector scale = hn::Set(d, 1 / top);
  Vector sum = hn::Zero(d);
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= count; k += hn::Lanes(d)) {
    const Vector size = hn::Mul(hn::Abs(hn::LoadU(d, values + k)), scale);
    sum = hn::MulAdd(power(size, p), hn::LoadU(d, weights + k), sum);
  }
  const Vector size = hn::Mul(hn::Abs(load_tail(values + k, count - k)), scale);
  sum = hn::MulAdd(power(size, p), load_tail(weights + k, count - k), sum);
  return top * std::pow(hn::GetLane(hn::SumOfLanes(d, sum)), 1 / p);
}

}  // namespace
}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(largest_float);
HWY_EXPORT(largest_double);
HWY_EXPORT(weighted_norm);

double largest_magnitude(const float* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(largest_float)(values, count);
}

double largest_magnitude(const double* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(largest_double)(values, count);
}

double weighted_norm(const double* values, const double* weights, std::size_t count, double p) {
  return HWY_DYNAMIC_DISPATCH(weighted_norm)(values, weights, count, p);
}

}  // namespace otdist::kernels
#endif
