#include "cost/gaussian_kernel.hpp"

#include <limits>
#include <numbers>
#include <tuple>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cost/gaussian_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The terms of the exponential's series from `Order` on, over x^`Order`.
template <int Order, int Last, class D>
HWY_INLINE hn::Vec<D> series(D d, hn::Vec<D> x, double coefficient = 1) {
  const auto first = hn::Set(d, static_cast<hn::TFromD<D>>(coefficient));
  if constexpr (Order == Last) {
    return first;
  } else {
    return hn::MulAdd(series<Order + 1, Last>(d, x, coefficient / (Order + 1)), x, first);
  }
}

/// For results far from overflow and underflow, which saves it a third of Highway's steps.
template <class D, class Real = hn::TFromD<D>>
HWY_INLINE hn::Vec<D> moderate_exp(D d, hn::Vec<D> x) {
  constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
  const hn::RebindToUnsigned<D> bits;
  // Adding this rounds to an integer, and leaves it in the lowest bits.
  const auto rounder = hn::Set(d, static_cast<Real>(3ULL << (kFractionBits - 1)));
  const auto octave = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<Real>), rounder);
  const auto rest =
      hn::NegMulAdd(hn::Sub(octave, rounder), hn::Set(d, std::numbers::ln2_v<Real>), x);
  const auto power = series<0, std::is_same_v<Real, float> ? 7 : 13>(d, rest);
  return hn::BitCast(d, hn::Add(hn::BitCast(bits, power),
                                hn::ShiftLeft<kFractionBits>(hn::BitCast(bits, octave))));
}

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
      const auto kernel = moderate_exp(d, hn::Clamp(exponent, hn::Set(d, -60), hn::Set(d, 1)));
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
