#pragma once

#include <span>

#include "core/interval.hpp"

namespace otdist {

/// Bounds on the entropic cost of a whole matrix with a few dozen columns, by Newton's method on
/// one thread. `costs` is row-major and not negative. The bounds always hold, and are nearly always
/// only rounding errors apart.
Interval solve_dense_entropic(std::span<const double> row_weights,
                              std::span<const double> column_weights, std::span<const double> costs,
                              double epsilon);

}  // namespace otdist
