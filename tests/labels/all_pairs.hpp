#pragma once

#include <vector>

#include "cost/label_distance.hpp"

namespace otdist::testing {

inline std::vector<LabelPair> all_pairs(std::size_t rows, std::size_t columns) {
  std::vector<LabelPair> pairs;
  for (std::uint32_t row = 0; row < rows; ++row) {
    for (std::uint32_t column = 0; column < columns; ++column) pairs.push_back({row, column});
  }
  return pairs;
}

}  // namespace otdist::testing
