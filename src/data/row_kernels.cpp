#include "data/row_kernels.hpp"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/row_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Narrow = hn::Rebind<float, Doubles>;

HWY_INLINE hn::Vec<Doubles> load(const double* x) { return hn::LoadU(Doubles(), x); }
HWY_INLINE hn::Vec<Doubles> load(const float* x) {
  return hn::PromoteTo(Doubles(), hn::LoadU(Narrow(), x));
}
HWY_INLINE void store(hn::Vec<Doubles> v, double* out) { hn::StoreU(v, Doubles(), out); }
HWY_INLINE void store(hn::Vec<Doubles> v, float* out) {
  hn::StoreU(hn::DemoteTo(Narrow(), v), Narrow(), out);
}

template <class X, class Y>
double squared_distance(const X* x, const Y* y, std::size_t width) {
  const Doubles d;
  const std::size_t lanes = hn::Lanes(d);
  double total = 0;
  std::size_t k = 0;
  if (width >= lanes) {
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (; k + lanes <= width; k += lanes) {
      const auto gap = hn::Sub(load(x + k), load(y + k));
      const auto sum = hn::MulAdd(gap, gap, even);
      even = odd;
      odd = sum;
    }
    total = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  }
  for (; k < width; ++k) {
    const double gap = static_cast<double>(x[k]) - static_cast<double>(y[k]);
    total += gap * gap;
  }
  return total;
}

template <class In, class Out>
void centre(const In* x, const double* origin, double scale, std::size_t width, Out* out) {
  const Doubles d;
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= width; k += hn::Lanes(d)) {
    store(hn::Mul(hn::Sub(load(x + k), load(origin + k)), hn::Set(d, scale)), out + k);
  }
  for (; k < width; ++k) out[k] = static_cast<Out>((x[k] - origin[k]) * scale);
}

template <class In>
void add_scaled(const In* x, double weight, std::size_t width, double* sum) {
  const Doubles d;
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= width; k += hn::Lanes(d)) {
    store(hn::MulAdd(load(x + k), hn::Set(d, weight), load(sum + k)), sum + k);
  }
  for (; k < width; ++k) sum[k] += weight * x[k];
}

// HWY_EXPORT takes no templates, so each target lists its instances, to be found by their type.
const auto& row_kernels() {
  static constexpr std::tuple kInstances(
      &squared_distance<float, float>, &squared_distance<float, double>,
      &squared_distance<double, float>, &squared_distance<double, double>, &centre<float, float>,
      &centre<float, double>, &centre<double, float>, &centre<double, double>, &add_scaled<float>,
      &add_scaled<double>);
  return kInstances;
}

}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(row_kernels);

template <class X, class Y>
double squared_distance(const X* x, const Y* y, std::size_t width) {
  return std::get<decltype(&squared_distance<X, Y>)>(HWY_DYNAMIC_DISPATCH(row_kernels)())(x, y,
                                                                                          width);
}

template <class In, class Out>
void centre(const In* x, const double* origin, double scale, std::size_t width, Out* out) {
  std::get<decltype(&centre<In, Out>)>(HWY_DYNAMIC_DISPATCH(row_kernels)())(x, origin, scale, width,
                                                                            out);
}

template <class In>
void add_scaled(const In* x, double weight, std::size_t width, double* sum) {
  std::get<decltype(&add_scaled<In>)>(HWY_DYNAMIC_DISPATCH(row_kernels)())(x, weight, width, sum);
}

template double squared_distance(const float*, const float*, std::size_t);
template double squared_distance(const float*, const double*, std::size_t);
template double squared_distance(const double*, const float*, std::size_t);
template double squared_distance(const double*, const double*, std::size_t);
template void centre(const float*, const double*, double, std::size_t, float*);
template void centre(const float*, const double*, double, std::size_t, double*);
template void centre(const double*, const double*, double, std::size_t, float*);
template void centre(const double*, const double*, double, std::size_t, double*);
template void add_scaled(const float*, double, std::size_t, double*);
template void add_scaled(const double*, double, std::size_t, double*);

}  // namespace otdist::kernels
#endif
