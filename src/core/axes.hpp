#pragma once

#include <cstddef>
#include <limits>
#include <vector>

// The lengths of an array's axes.
namespace otdist {

/// The largest size_t where it overflows.
template <class Axes>
std::size_t product_of(const Axes& axes) {
  std::size_t product = 1;
  for (const std::size_t axis : axes) {
    if (__builtin_mul_overflow(product, axis, &product)) {
      product = std::numeric_limits<std::size_t>::max();
    }
  }
  return product;
}

/// Without those of length 1.
inline std::vector<std::size_t> long_axes(std::vector<std::size_t> axes) {
  std::erase(axes, 1);
  return axes;
}

}  // namespace otdist
