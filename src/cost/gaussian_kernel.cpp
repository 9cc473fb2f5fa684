#include "cost/gaussian_kernel.hpp"

#include <tuple>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cost/gaussian_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// The maths functions need highway.h first.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Product, class Real>
double gaussian_sum(const GaussianTile<Product, Real>& shared) {
  const GaussianTile<Product, Real> tile = shared;
  const hn::CappedTag<Real, 16> d;
  const auto load = [&](const Product* products) HWY_ATTR {
    if constexpr (std::is_same_v<Product, Real>) {
      return hn::LoadU(d, products);
    } else {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Product, decltype(d)>(), products));
    }
  };
  long double total = 0;
  for (std::size_t i = 0; i < tile.rows; ++i) {
    const auto row_term = hn::Set(d, static_cast<Real>(tile.row_terms[i]));
    auto sum = hn::Zero(d);
    for (std::size_t j = 0; j < tile.columns; j += hn::Lanes(d)) {
      const auto exponent =
          hn::MulAdd(load(tile.products + i * tile.stride + j), hn::Set(d, tile.scale),
                     hn::Add(row_term, hn::LoadU(d, tile.column_terms + j)));
      // No sum notices what lies lower, and it would be slow.
      const auto kernel = hn::Exp(d, hn::Clamp(exponent, hn::Set(d, -60), hn::Set(d, 1)));
      sum = hn::MulAdd(kernel, hn::LoadU(d, tile.column_weights + j), sum);
    }
    total += tile.row_weights[i] * hn::GetLane(hn::SumOfLanes(d, sum));
  }
  return static_cast<double>(total);
}

const auto& gaussian_sums() {
  static constexpr std::tuple kInstances(&gaussian_sum<float, float>, &gaussian_sum<float, double>,
                                         &gaussian_sum<double, double>);
  return kInstances;
}

}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(gaussian_sums);

template <class Product, class Real>
double gaussian_sum(const GaussianTile<Product, Real>& tile) {
  return std::get<decltype(&gaussian_sum<Product, Real>)>(HWY_DYNAMIC_DISPATCH(gaussian_sums)())(
      tile);
}

template double gaussian_sum(const GaussianTile<float, float>&);
template double gaussian_sum(const GaussianTile<float, double>&);
template double gaussian_sum(const GaussianTile<double, double>&);

}  // namespace otdist::kernels
#endif
