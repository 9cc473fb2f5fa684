#pragma once

#include <cstddef>
#include <vector>

#include "core/interval.hpp"
#include "data/sample.hpp"

namespace otdist {

struct LineSolution {
  struct Entry {
    std::size_t row = 0;     ///< Of this rank's rows of `a`.
    std::size_t column = 0;  ///< Of all ranks' rows of `b`, in rank order.
    double mass = 0;
    double cost = 0;  ///< |x − x'|^p.
  };

  /// Exactly 0 where `bounds` include 0.
  double cost = 0;
  /// The cost, give or take rounding.
  Interval bounds;

  /// The plan's entries in this rank's rows. All ranks' together are n + m − 1, some perhaps of
  /// mass 0, and form a spanning tree.
  std::vector<Entry> plan;
  /// For this rank's rows: f_i + g_j ≤ |x_i − x'_j|^p, with equality on the plan. Not centred.
  std::vector<double> potential_a;
  std::vector<double> potential_b;
};

/// Collective. Exact transport in float64, at cost |x − x'|^p with p ≥ 1, between two samples of
/// one feature. Rank 0 sorts all the points.
LineSolution solve_line(const Communicator& comm, const Sample& a, const Sample& b, double p);

}  // namespace otdist
