#include "cost/tile_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cost/tile_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// The maths functions need highway.h first.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::CappedTag<Real, 16>;

/// Keeps clear of overflow, and of the slow subnormal numbers even after weighting.
template <class D>
HWY_INLINE hn::Vec<D> clamped_exp(D d, hn::Vec<D> x) {
  return hn::Exp(d, hn::Clamp(x, hn::Set(d, -kHighestExponent), hn::Set(d, kHighestExponent)));
}

template <class Real, class Cost>
HWY_INLINE Real exponents_with(const TileRows<Real>& shared, Cost cost) {
  const TileRows<Real> tile = shared;
  const Tag<Real> d;
  auto top = hn::Set(d, kAbsent);
  for (std::size_t j = 0; j < tile.columns; j += hn::Lanes(d)) {
    const auto column_term = hn::LoadU(d, tile.column_terms + j);
    const auto mask = hn::LoadU(d, tile.mask + j);
    auto column_top = hn::Set(d, kAbsent);
    for (std::size_t i = 0; i < tile.rows; ++i) {
      const auto terms = hn::Add(hn::Set(d, tile.row_terms[i]), column_term);
      const auto z = hn::Sub(terms, cost(i, j, hn::LoadU(d, tile.products + i * tile.stride + j)));
      column_top = hn::Max(column_top, z);
      hn::StoreU(hn::Add(z, mask), d, tile.exponents + i * tile.stride + j);
    }
    hn::StoreU(column_top, d, tile.column_tops + j);
    top = hn::Max(top, column_top);
  }
  return hn::GetLane(hn::MaxOfLanes(d, top));
}

template <class Real>
Real exponents(const TileRows<Real>& tile) {
  const Tag<Real> d;
  using V = hn::Vec<Tag<Real>>;
  const V scale = hn::Set(d, tile.scale);
  if (tile.p == 2) {
    return exponents_with(tile, [&](std::size_t, std::size_t, V product)
                                    HWY_ATTR { return hn::Mul(scale, product); });
  }
  const auto squared = [&](std::size_t i, std::size_t j, V product) HWY_ATTR {
    const V norms = hn::Add(hn::Set(d, tile.row_norms[i]), hn::LoadU(d, tile.column_norms + j));
    return hn::Max(hn::MulAdd(scale, product, norms), hn::Set(d, Real{1e-30F}));
  };
  if (tile.p == 1) {
    return exponents_with(tile, [&](std::size_t i, std::size_t j, V product)
                                    HWY_ATTR { return hn::Sqrt(squared(i, j, product)); });
  }
  const V half_p = hn::Set(d, static_cast<Real>(tile.p / 2));
  return exponents_with(tile, [&](std::size_t i, std::size_t j, V product) HWY_ATTR {
    return clamped_exp(d, hn::Mul(half_p, hn::Log(d, squared(i, j, product))));
  });
}

template <class Real>
HWY_INLINE hn::Vec<Tag<Real>> lane_maxima(const Real* values, std::size_t count) {
  const Tag<Real> d;
  auto top = hn::LoadU(d, values);
  for (std::size_t j = hn::Lanes(d); j < count; j += hn::Lanes(d)) {
    top = hn::Max(top, hn::LoadU(d, values + j));
  }
  return top;
}

template <class Real>
Real maximum(const Real* values, std::size_t count) {
  return hn::GetLane(hn::MaxOfLanes(Tag<Real>(), lane_maxima(values, count)));
}

template <class Real>
Real weighted_exponentials(const Real* exponents, const Real* weights, Real shift,
                           std::size_t count) {
  const Tag<Real> d;
  auto sum = hn::Zero(d);
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    const auto z = hn::Sub(hn::LoadU(d, exponents + j), hn::Set(d, shift));
    sum = hn::MulAdd(clamped_exp(d, z), hn::LoadU(d, weights + j), sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

template <class Real>
void add_exponentials(const Real* exponents, Real weight, Real negligible, Real* sums,
                      std::size_t count) {
  const Tag<Real> d;
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    const auto z = hn::LoadU(d, exponents + j);
    const auto counts = hn::Gt(z, hn::Set(d, negligible));
    if (hn::AllFalse(d, counts)) continue;
    const auto power = hn::IfThenElseZero(counts, clamped_exp(d, z));
    hn::StoreU(hn::MulAdd(power, hn::Set(d, weight), hn::LoadU(d, sums + j)), d, sums + j);
  }
}

template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | std::uint64_t{bytes[1]} << 8;
}

/// Appends the positions of the set bits, counted from `first`.
HWY_INLINE std::uint32_t* append_bits(std::uint64_t bits, std::size_t first, std::uint32_t* out) {
  for (; bits != 0; bits &= bits - 1)
    *out++ = static_cast<std::uint32_t>(first + std::countr_zero(bits));
  return out;
}

template <class Real>
RowSums scan_row(const RowScan<Real>& shared) {
  const Tag<Real> d;
  const auto top = lane_maxima(shared.exponents, shared.columns);
  if (hn::AllFalse(d, hn::Ge(top, hn::Set(d, shared.floor)))) return {};
  const RowScan<Real> row = shared;
  std::uint32_t* row_hit = row.row_hits;
  std::uint32_t* column_hit = row.column_hits;
  for (std::size_t first = 0; first < row.columns; first += 64) {
    std::uint64_t for_row = 0;
    std::uint64_t for_column = 0;
    for (std::size_t j = first; j < std::min(first + 64, row.columns); j += hn::Lanes(d)) {
      const auto key = hn::Add(hn::LoadU(d, row.exponents + j), hn::LoadU(d, row.noise + j));
      const auto in_row = hn::Add(key, hn::LoadU(d, row.column_log_weights + j));
      const auto in_column = hn::Add(key, hn::Set(d, row.row_log_weight));
      for_row |= bits_of(d, hn::Gt(in_row, hn::Set(d, row.row_threshold))) << (j - first);
      for_column |= bits_of(d, hn::Gt(in_column, hn::LoadU(d, row.column_thresholds + j)))
                    << (j - first);
    }
    row_hit = append_bits(for_row, first, row_hit);
    column_hit = append_bits(for_column, first, column_hit);
  }
  RowSums sums{.row_hits = static_cast<std::size_t>(row_hit - row.row_hits),
               .column_hits = static_cast<std::size_t>(column_hit - row.column_hits)};
  if (hn::AllFalse(d, hn::Gt(top, hn::Set(d, row.negligible)))) return sums;

  auto mass = hn::Zero(d);
  auto moment = hn::Zero(d);
  for (std::size_t j = 0; j < row.columns; j += hn::Lanes(d)) {
    const auto z = hn::LoadU(d, row.exponents + j);
    const auto counts = hn::Gt(z, hn::Set(d, row.negligible));
    if (hn::AllFalse(d, counts)) continue;
    const auto power = hn::IfThenElseZero(counts, clamped_exp(d, z));
    const auto share = hn::Mul(power, hn::LoadU(d, row.column_weights + j));
    mass = hn::Add(mass, share);
    moment = hn::MulAdd(share, z, moment);
    hn::StoreU(hn::MulAdd(power, hn::Set(d, row.row_weight), hn::LoadU(d, row.column_sums + j)), d,
               row.column_sums + j);
  }
  sums.mass = hn::GetLane(hn::SumOfLanes(d, mass));
  sums.moment = hn::GetLane(hn::SumOfLanes(d, moment));
  return sums;
}

double affine_maximum(const double* values, const double* offsets, std::size_t stride,
                      std::span<const double> slope, std::size_t count) {
  const auto over = [&](auto d, std::size_t begin, std::size_t end) HWY_ATTR {
    auto top = hn::Set(d, std::numeric_limits<double>::lowest());
    for (std::size_t k = begin; k < end; k += hn::Lanes(d)) {
      auto value = hn::LoadU(d, values + k);
      for (std::size_t axis = 0; axis < slope.size(); ++axis) {
        value =
            hn::MulAdd(hn::Set(d, slope[axis]), hn::LoadU(d, offsets + axis * stride + k), value);
      }
      top = hn::Max(top, value);
    }
    return hn::GetLane(hn::MaxOfLanes(d, top));
  };
  const std::size_t whole = count - count % hn::Lanes(Tag<double>());
  return std::max(over(Tag<double>(), 0, whole), over(hn::CappedTag<double, 1>(), whole, count));
}

void terms_on_line(const double* bases, double shift, const double* places, double place, double p,
                   double* terms, std::size_t count) {
  const Tag<double> d;
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    auto cost = hn::Abs(hn::Sub(hn::LoadU(d, places + j), hn::Set(d, place)));
    if (p != 1) {
      const auto log = hn::Mul(hn::Set(d, p), hn::Log(d, hn::Max(cost, hn::Set(d, 1e-300))));
      cost = clamped_exp(d, log);
    }
    hn::StoreU(hn::Sub(hn::Add(hn::LoadU(d, bases + j), hn::Set(d, shift)), cost), d, terms + j);
  }
}

void exponentiate(std::span<double> values) {
  const auto over = [&](auto d, std::size_t begin, std::size_t end) HWY_ATTR {
    const auto lowest = hn::Set(d, -600);
    for (std::size_t k = begin; k < end; k += hn::Lanes(d)) {
      const auto x = hn::LoadU(d, &values[k]);
      hn::StoreU(hn::IfThenElseZero(hn::Gt(x, lowest), hn::Exp(d, hn::Max(x, lowest))), d,
                 &values[k]);
    }
  };
  const std::size_t whole = values.size() - values.size() % hn::Lanes(Tag<double>());
  over(Tag<double>(), 0, whole);
  over(hn::CappedTag<double, 1>(), whole, values.size());
}

const auto& tile_kernels() {
  static constexpr std::tuple kInstances(
      &exponents<float>, &exponents<double>, &maximum<float>, &maximum<double>,
      &weighted_exponentials<float>, &weighted_exponentials<double>, &scan_row<float>,
      &scan_row<double>, &affine_maximum, &exponentiate, &add_exponentials<float>,
      &add_exponentials<double>, &terms_on_line);
  return kInstances;
}

}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {
namespace {

HWY_EXPORT(tile_kernels);

/// This processor's version of the kernel that has the type of `like`.
template <class Kernel>
Kernel chosen(Kernel /*like*/) {
  return std::get<Kernel>(HWY_DYNAMIC_DISPATCH(tile_kernels)());
}

}  // namespace

template <class Real>
Real exponents(const TileRows<Real>& tile) {
  return chosen(&exponents<Real>)(tile);
}

template <class Real>
Real maximum(const Real* values, std::size_t count) {
  return chosen(&maximum<Real>)(values, count);
}

template <class Real>
Real weighted_exponentials(const Real* exponents, const Real* weights, Real shift,
                           std::size_t count) {
  return chosen(&weighted_exponentials<Real>)(exponents, weights, shift, count);
}

template <class Real>
void add_exponentials(const Real* exponents, Real weight, Real negligible, Real* sums,
                      std::size_t count) {
  chosen (&add_exponentials<Real>)(exponents, weight, negligible, sums, count);
}

template <class Real>
RowSums scan_row(const RowScan<Real>& row) {
  return chosen(&scan_row<Real>)(row);
}

double affine_maximum(const double* values, const double* offsets, std::size_t stride,
                      std::span<const double> slope, std::size_t count) {
  return chosen(&affine_maximum)(values, offsets, stride, slope, count);
}

void terms_on_line(const double* bases, double shift, const double* places, double place, double p,
                   double* terms, std::size_t count) {
  chosen (&terms_on_line)(bases, shift, places, place, p, terms, count);
}

void exponentiate(std::span<double> values) { chosen (&exponentiate)(values); }

template float exponents(const TileRows<float>&);
template double exponents(const TileRows<double>&);
template float maximum(const float*, std::size_t);
template double maximum(const double*, std::size_t);
template float weighted_exponentials(const float*, const float*, float, std::size_t);
template double weighted_exponentials(const double*, const double*, double, std::size_t);
template void add_exponentials(const float*, float, float, float*, std::size_t);
template void add_exponentials(const double*, double, double, double*, std::size_t);
template RowSums scan_row(const RowScan<float>&);
template RowSums scan_row(const RowScan<double>&);

}  // namespace otdist::kernels
#endif
