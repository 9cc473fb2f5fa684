#include <algorithm>
#include <tuple>

#include "parallel/threads.hpp"
#include "solver/bures_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/bures_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

/// The side of the largest square of sums that fits in the vector registers with its operands.
constexpr std::size_t kTile = HWY_ARCH_X86 && HWY_MAX_BYTES < 64 ? 3 : 5;

/// The products of `Side` rows from `row` with as many from `column`. Past the last row it repeats
/// that row, and drops the result.
template <std::size_t Side, class Real>
HWY_INLINE void multiply_tile(const PaddedRows<Real>& left, std::size_t row,
                              const PaddedRows<Real>& right, std::size_t column,
                              const Strided& out) {
  const hn::CappedTag<Real, 64 / sizeof(Real)> d;
  using Vector = hn::Vec<decltype(d)>;
  std::array<const Real*, Side> x{};
  std::array<const Real*, Side> y{};
  Vector sums[Side][Side];
  for (std::size_t i = 0; i < Side; ++i) {
    x[i] = left.values + std::min(row + i, left.count - 1) * left.stride;
    y[i] = right.values + std::min(column + i, right.count - 1) * right.stride;
    for (Vector& sum : sums[i]) sum = hn::Zero(d);
  }
  for (std::size_t k = 0; k < left.stride; k += hn::Lanes(d)) {
    Vector ys[Side];
    for (std::size_t j = 0; j < Side; ++j) ys[j] = hn::Load(d, y[j] + k);
    for (std::size_t i = 0; i < Side; ++i) {
      const Vector xs = hn::Load(d, x[i] + k);
      for (std::size_t j = 0; j < Side; ++j) sums[i][j] = hn::MulAdd(xs, ys[j], sums[i][j]);
    }
  }
#pragma GCC unroll 5
  for (std::size_t i = 0; i < Side; ++i) {
    if (row + i >= left.count) break;
    double* const to = out.values + (row + i) * out.row_step + column * out.column_step;
#pragma GCC unroll 5
    for (std::size_t j = 0; j < Side; ++j) {
      if (column + j >= right.count) break;
      to[j * out.column_step] = hn::GetLane(hn::SumOfLanes(d, sums[i][j]));
    }
  }
}

template <std::size_t Side, class Real>
HWY_INLINE void multiply_tiles(const PaddedRows<Real>& left, const PaddedRows<Real>& right,
                               Range columns, const Strided& out, bool lower) {
  for (std::size_t row = lower ? columns.begin : 0; row < left.count; row += Side) {
    const std::size_t end = lower ? std::min(columns.end, row + Side) : columns.end;
    for (std::size_t column = columns.begin; column < end; column += Side) {
      multiply_tile<Side>(left, row, right, column, out);
    }
  }
}

template <class Real>
void multiply_columns(PaddedRows<Real> left, PaddedRows<Real> right, Range columns, Strided out,
                      bool lower) {
  if (std::max(left.count, right.count) < kTile) {
    multiply_tiles<kTile - 1>(left, right, columns, out, lower);
  } else {
    multiply_tiles<kTile>(left, right, columns, out, lower);
  }
}

const auto& product_kernels() {
  static constexpr std::tuple kInstances(&multiply_columns<float>, &multiply_columns<double>);
  return kInstances;
}

}  // namespace
}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(product_kernels);

template <class Real>
void dot_products(PaddedRows<Real> left, PaddedRows<Real> right, Strided out, bool lower) {
  using Kernel = void (*)(PaddedRows<Real>, PaddedRows<Real>, Range, Strided, bool);
  const Kernel kernel = std::get<Kernel>(HWY_DYNAMIC_DISPATCH(product_kernels)());
  // A block of `right` stays in the second-level cache while all of `left` passes it.
  constexpr std::size_t kBlockNumbers = (std::size_t{1} << 18) / sizeof(Real);
  constexpr std::size_t kWholeTiles = 15;
  if (right.count * right.stride <= kBlockNumbers) {
    kernel(left, right, {0, right.count}, out, lower);
    return;
  }
  const std::size_t block = round_up(kBlockNumbers / right.stride + 1, kWholeTiles);
  parallel_for(divide_up(right.count, block), [&](std::size_t task, std::size_t) {
    kernel(left, right, {task * block, std::min((task + 1) * block, right.count)}, out, lower);
  });
}

template void dot_products(PaddedRows<float>, PaddedRows<float>, Strided, bool);
template void dot_products(PaddedRows<double>, PaddedRows<double>, Strided, bool);

}  // namespace otdist::kernels
#endif
