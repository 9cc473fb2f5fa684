#pragma once

namespace otdist {

/// Bounds on a number that is not known exactly.
struct Interval {
  double lower = 0;
  double upper = 0;

  [[nodiscard]] double width() const { return upper - lower; }
  [[nodiscard]] double middle() const { return (lower + upper) / 2; }
};

}  // namespace otdist
