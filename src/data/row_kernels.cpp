#include "data/row_kernels.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "data/rows.hpp"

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
HWY_INLINE double squared_distance(const X* x, const Y* y, std::size_t width) {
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
HWY_INLINE void centre(const In* x, const double* origin, double scale, std::size_t width,
                       Out* out) {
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

/// Up to this width, loops over a row are unrolled and its sums stay in registers.
constexpr std::size_t kNarrow = 4;

/// Calls `use(row_at, width)`, with the rows' number type, and a narrow width, known to the
/// compiler.
template <std::size_t Width = 1, class Use>
HWY_INLINE void with_shape(const Rows& rows, Use use) {
  const auto in_type = [&](auto width) HWY_ATTR {
    const auto start = [&](std::size_t row) {
      return rows.visit(row, [](const void* x) { return x; });
    };
    if (rows.holds_doubles()) {
      use([&](std::size_t row) { return static_cast<const double*>(start(row)); }, width);
    } else {
      use([&](std::size_t row) { return static_cast<const float*>(start(row)); }, width);
    }
  };
  if constexpr (Width > kNarrow) {
    in_type(rows.width());
  } else if (rows.width() == Width) {
    in_type(std::integral_constant<std::size_t, Width>());
  } else {
    with_shape<Width + 1>(rows, use);
  }
}

void squared_distances(const Rows& rows, Range range, const double* point, double* out) {
  with_shape(rows, [&](auto row_at, auto width) HWY_ATTR {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      out[row - range.begin] = squared_distance(row_at(row), point, width);
    }
  });
}

template <class In>
HWY_INLINE void add_offset(const In* x, double weight, const double* origin, std::size_t width,
                           double* sum) {
  const Doubles d;
  std::size_t k = 0;
  for (; k + hn::Lanes(d) <= width; k += hn::Lanes(d)) {
    store(hn::MulAdd(hn::Sub(load(x + k), load(origin + k)), hn::Set(d, weight), load(sum + k)),
          sum + k);
  }
  for (; k < width; ++k) sum[k] += weight * (x[k] - origin[k]);
}

void add_offsets(const Rows& rows, Range range, const double* weights, const double* origin,
                 double* sum) {
  with_shape(rows, [&]<class Width>(auto row_at, Width width) HWY_ATTR {
    constexpr bool kUnrolled = std::is_class_v<Width>;
    std::array<double, kNarrow> held{};
    for (std::size_t row = range.begin; row < range.end; ++row) {
      add_offset(row_at(row), weights[row], origin, width, kUnrolled ? held.data() : sum);
    }
    for (std::size_t k = 0; kUnrolled && k < width; ++k) sum[k] += held[k];
  });
}

using Octet = hn::CappedTag<double, kOuterStep>;

/// The part of `add_gram` in `kOuterStep` columns from `column`, and `Vectors` down from `first`.
template <std::size_t Vectors>
HWY_INLINE void add_gram_tile(std::span<const double> block, std::size_t stride, std::size_t first,
                              std::size_t column, double* sum, std::size_t side) {
  const Octet d;
  hn::Vec<Octet> sums[kOuterStep * Vectors];
  for (auto& part : sums) part = hn::Zero(d);
  for (const double* x = block.data(); x < block.data() + block.size(); x += stride) {
#pragma GCC unroll 24
    for (std::size_t k = 0; k < kOuterStep * Vectors; ++k) {
      sums[k] = hn::MulAdd(hn::Set(d, x[column + k / Vectors]),
                           hn::Load(d, x + first + k % Vectors * hn::Lanes(d)), sums[k]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t k = 0; k < kOuterStep * Vectors; ++k) {
    double* const to = sum + (column + k / Vectors) * side + first + k % Vectors * hn::Lanes(d);
    hn::StoreU(hn::Add(hn::LoadU(d, to), sums[k]), d, to);
  }
}

/// sum += blockᵀ · block.
HWY_INLINE void add_gram(std::span<const double> block, std::size_t stride, double* sum,
                         std::size_t side) {
  constexpr std::size_t kVectors =
      HWY_ARCH_X86 && HWY_MAX_BYTES < 64 ? 1 : 2;  // As registers allow.
  const std::size_t lanes = hn::Lanes(Octet());
  for (std::size_t column = 0; column < side; column += kOuterStep) {
    std::size_t first = column;
    for (; first + kVectors * lanes <= side; first += kVectors * lanes) {
      add_gram_tile<kVectors>(block, stride, first, column, sum, side);
    }
    if (first < side) add_gram_tile<1>(block, stride, first, column, sum, side);
  }
}

template <std::size_t Width, class RowAt>
HWY_INLINE void add_narrow_products(RowAt row_at, Range range, const double* weights,
                                    const double* origin, double* sum, std::size_t side) {
  std::array<std::array<double, Width>, Width> held{};
  for (std::size_t row = range.begin; row < range.end; ++row) {
    const auto* x = row_at(row);
    for (std::size_t j = 0; j < Width; ++j) {
      const double weighted = weights[row] * (x[j] - origin[j]);
      for (std::size_t i = j; i < Width; ++i) held[j][i] += weighted * (x[i] - origin[i]);
    }
  }
  for (std::size_t j = 0; j < Width; ++j) {
    for (std::size_t i = j; i < Width; ++i) sum[j * side + i] += held[j][i];
  }
}

void add_outer_products(const Rows& rows, Range range, const double* weights, const double* origin,
                        double* sum, std::size_t side) {
  // A block stays in the first-level cache, and summing by blocks keeps the rounding small.
  constexpr std::size_t kBlockRows = 64;
  const std::size_t stride = side | kOuterStep;
  Buffer<double> block(rows.width() > kNarrow ? kBlockRows * stride : 0, 0.0);
  with_shape(rows, [&]<class Width>(auto row_at, Width width) HWY_ATTR {
    for (std::size_t first = range.begin; first < range.end; first += kBlockRows) {
      const Range part{first, std::min(first + kBlockRows, range.end)};
      if constexpr (std::is_class_v<Width>) {
        add_narrow_products<Width::value>(row_at, part, weights, origin, sum, side);
      } else {
        for (std::size_t row = part.begin; row < part.end; ++row) {
          centre(row_at(row), origin, std::sqrt(weights[row]), width,
                 &block[(row - first) * stride]);
        }
        add_gram({block.data(), part.size() * stride}, stride, sum, side);
      }
    }
  });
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
HWY_EXPORT(squared_distances);
HWY_EXPORT(add_offsets);
HWY_EXPORT(add_outer_products);

void squared_distances(const Rows& rows, Range range, const double* point, double* out) {
  HWY_DYNAMIC_DISPATCH(squared_distances)(rows, range, point, out);
}

void add_offsets(const Rows& rows, Range range, const double* weights, const double* origin,
                 double* sum) {
  HWY_DYNAMIC_DISPATCH(add_offsets)(rows, range, weights, origin, sum);
}

void add_outer_products(const Rows& rows, Range range, const double* weights, const double* origin,
                        double* sum, std::size_t side) {
  HWY_DYNAMIC_DISPATCH(add_outer_products)(rows, range, weights, origin, sum, side);
}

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
