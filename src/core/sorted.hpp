#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace otdist {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Where `value` lies among the `sorted` values.
template <class T>
std::size_t place_in(const std::vector<T>& sorted, const T& value) {
  return static_cast<std::size_t>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

template <class Index>
std::vector<Index> inverse(const std::vector<Index>& permutation) {
  std::vector<Index> result(permutation.size());
  for (Index k = 0; k < permutation.size(); ++k) result[permutation[k]] = k;
  return result;
}

}  // namespace otdist
