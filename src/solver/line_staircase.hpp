#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace otdist {

/// The weights of two point sets as whole numbers, whose running sums are exact in any order.
struct LineMasses {
  /// Each side's weights sum to 1. Throws `InputError` past 2^31 points on a side.
  LineMasses(std::span<const double> weights_a, std::span<const double> weights_b);

  std::vector<std::int64_t> a;
  std::vector<std::int64_t> b;
  double unit = 0;         ///< The weight of a mass of 1.
  std::int64_t slack = 0;  ///< How far rounding may have moved a running sum.
  bool even = false;       ///< Whether the weights on each side are all equal.
};

/// On a line, the optimal plan for every p ≥ 1 matches mass in sorted order. Calls
/// `step(i, j, mass)` for its n + m − 1 entries, each one row or one column on from the last,
/// given the running sums of the sorted points' masses.
template <class Step>
void walk_staircase(std::span<const std::int64_t> ends_a, std::span<const std::int64_t> ends_b,
                    Step step) {
  std::size_t i = 0;
  std::size_t j = 0;
  std::int64_t moved = 0;
  const auto move_up_to = [&](std::int64_t end) {
    step(i, j, end - moved);
    moved = end;
  };
  while (i + 1 < ends_a.size() && j + 1 < ends_b.size()) {
    // Without a branch, which would be mispredicted half the time.
    const auto a_ends_first = static_cast<std::size_t>(ends_a[i] <= ends_b[j]);
    move_up_to(std::min(ends_a[i], ends_b[j]));
    i += a_ends_first;
    j += 1 - a_ends_first;
  }
  for (; i + 1 < ends_a.size(); ++i) move_up_to(ends_a[i]);
  for (; j + 1 < ends_b.size(); ++j) move_up_to(ends_b[j]);
  move_up_to(std::max(ends_a[i], ends_b[j]));
}

}  // namespace otdist
