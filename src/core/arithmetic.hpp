#pragma once

#include <cmath>
#include <cstddef>
#include <limits>

namespace otdist {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The largest relative error of rounding to `Real`.
template <class Real>
inline constexpr double kRoundoff = std::numeric_limits<Real>::epsilon() / 2;

template <class T>
constexpr T square(T x) {
  return x * x;
}

constexpr std::size_t divide_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step;
}

constexpr std::size_t round_up(std::size_t count, std::size_t step) {
  return divide_up(count, step) * step;
}

/// A distance to the power `p`, from its square.
inline double power_of_root(double squared, double p) {
  if (p == 2) return squared;
  return p == 1 ? std::sqrt(squared) : std::pow(squared, p / 2);
}

/// The half-open range [begin, end).
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Part `part` of `count` items cut into `parts` that differ in size by at most one.
constexpr Range even_share(std::size_t count, std::size_t part, std::size_t parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

}  // namespace otdist
