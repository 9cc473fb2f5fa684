#include "solver/dense/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// The maths functions need highway.h first.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, DenseMatrix::kStep>;
using Lanes = hn::Vec<Doubles>;
/// Rows that share each load of a value by column.
constexpr std::size_t kRows = 4;
using RowGroup = std::array<const double*, kRows>;
using RowValues = std::array<double, kRows>;

HWY_INLINE Lanes load(const double* values) { return hn::Load(Doubles(), values); }
HWY_INLINE double total(Lanes values) { return hn::GetLane(hn::SumOfLanes(Doubles(), values)); }

HWY_INLINE RowValues inner_products(const RowGroup& rows, const double* other, std::size_t count) {
  Lanes first = hn::Zero(Doubles());
  Lanes second = first;
  Lanes third = first;
  Lanes fourth = first;
  for (std::size_t j = 0; j < count; j += hn::Lanes(Doubles())) {
    const Lanes factor = load(other + j);
    first = hn::MulAdd(load(rows[0] + j), factor, first);
    second = hn::MulAdd(load(rows[1] + j), factor, second);
    third = hn::MulAdd(load(rows[2] + j), factor, third);
    fourth = hn::MulAdd(load(rows[3] + j), factor, fourth);
  }
  return {total(first), total(second), total(third), total(fourth)};
}

template <bool squared>
HWY_INLINE void add_rows(RowGroup rows, RowValues factors, double* sums, std::size_t count) {
  const Doubles d;
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    Lanes sum = load(sums + j);
    for (std::size_t k = 0; k < kRows; ++k) {
      const Lanes entry = load(rows[k] + j);
      sum = hn::MulAdd(squared ? hn::Mul(entry, entry) : entry, hn::Set(d, factors[k]), sum);
    }
    hn::Store(sum, d, sums + j);
  }
}

void multiply_dense(const DenseMatrix& matrix, const DensePass& pass) {
  const std::size_t count = matrix.stride();
  for (std::size_t first = 0; first < matrix.rows(); first += kRows) {
    const std::size_t present = std::min(kRows, matrix.rows() - first);
    RowGroup rows;
    for (std::size_t k = 0; k < kRows; ++k) rows[k] = matrix.row(first + std::min(k, present - 1));
    RowValues values = {1, 1, 1, 1};
    if (pass.column_factors != nullptr) values = inner_products(rows, pass.column_factors, count);
    if (pass.row_factors != nullptr) {
      for (std::size_t k = 0; k < kRows; ++k) {
        values[k] *= k < present ? pass.row_factors[first + k] : 0;
      }
    }
    if (pass.by_row != nullptr) std::copy_n(values.begin(), present, pass.by_row + first);
    if (pass.by_column == nullptr) continue;
    if (pass.squared) {
      add_rows<true>(rows, values, pass.by_column, count);
    } else {
      add_rows<false>(rows, values, pass.by_column, count);
    }
  }
}

HWY_INLINE Lanes gains_at(const double* costs, const double* potentials, std::size_t j) {
  return hn::Sub(load(potentials + j), load(costs + j));
}

HWY_INLINE Lanes highest_gain(const double* costs, const double* potentials, std::size_t count) {
  Lanes top = gains_at(costs, potentials, 0);
  for (std::size_t j = hn::Lanes(Doubles()); j < count; j += hn::Lanes(Doubles())) {
    top = hn::Max(top, gains_at(costs, potentials, j));
  }
  return hn::MaxOfLanes(Doubles(), top);
}

Gain top_gain(const double* costs, const double* potentials, std::size_t count, double enough) {
  const Doubles d;
  const Lanes top = highest_gain(costs, potentials, count);
  Gain gain{hn::GetLane(top)};
  if (!(gain.value > enough)) return gain;
  for (std::intptr_t lane = -1; lane < 0; gain.column += lane < 0 ? hn::Lanes(d) : lane) {
    lane = hn::FindFirstTrue(d, hn::Eq(gains_at(costs, potentials, gain.column), top));
  }
  return gain;
}

double share_softly(const double* costs, const double* potentials, double epsilon, double mass,
                    double* shares, std::size_t count) {
  const Doubles d;
  const Lanes top = highest_gain(costs, potentials, count);
  const Lanes per_epsilon = hn::Set(d, 1 / epsilon);
  Lanes sum = hn::Zero(d);
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    const Lanes exponent = hn::Mul(hn::Sub(gains_at(costs, potentials, j), top), per_epsilon);
    const Lanes power = hn::Exp(d, hn::Max(exponent, hn::Set(d, kLowestDenseExponent)));
    hn::Store(power, d, shares + j);
    sum = hn::Add(sum, power);
  }
  const double whole = total(sum);
  for (std::size_t j = 0; j < count; j += hn::Lanes(d)) {
    hn::Store(hn::Mul(load(shares + j), hn::Set(d, mass / whole)), d, shares + j);
  }
  return hn::GetLane(top) + epsilon * std::log(whole);
}

}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(multiply_dense);
HWY_EXPORT(top_gain);
HWY_EXPORT(share_softly);

void multiply_dense(const DenseMatrix& matrix, const DensePass& pass) {
  HWY_DYNAMIC_DISPATCH(multiply_dense)(matrix, pass);
}

Gain top_gain(const double* costs, const double* potentials, std::size_t count, double enough) {
  return HWY_DYNAMIC_DISPATCH(top_gain)(costs, potentials, count, enough);
}

double share_softly(const double* costs, const double* potentials, double epsilon, double mass,
                    double* shares, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(share_softly)(costs, potentials, epsilon, mass, shares, count);
}

}  // namespace otdist::kernels
#endif
