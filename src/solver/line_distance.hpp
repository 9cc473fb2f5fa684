#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "solver/line_sort.hpp"
#include "solver/line_staircase.hpp"

namespace otdist {

/// Exact W_p between two weighted point sets on a line, for many placements of the same weights.
class LineDistance {
 public:
  /// Each side's weights sum to 1.
  LineDistance(std::span<const double> weights_a, std::span<const double> weights_b, double p);

  /// Sorts `a` and `b`, floats or doubles, in place. Threads of one loop may call it at once, each
  /// with its own number.
  template <class Real>
  double operator()(std::span<Real> a, std::span<Real> b, std::size_t thread);

 private:
  struct Entry {
    std::uint32_t row;
    std::uint32_t column;
  };

  struct alignas(64) Workspace {
    LineSorter sorter;
    Buffer<std::int64_t> ends_a;
    Buffer<std::int64_t> ends_b;
    Buffer<double> gaps;
    Buffer<double> weights;
  };

  template <class Real>
  double with_even_weights(std::span<Real> a, std::span<Real> b, Workspace& space) const;
  template <class Real>
  double with_any_weights(std::span<Real> a, std::span<Real> b, Workspace& space) const;

  LineMasses masses_;
  double p_;
  // With even weights the plan between the sorted points is always the same.
  std::vector<Entry> even_entries_;
  std::vector<double> even_weights_;
  std::vector<Workspace> workspaces_;
};

}  // namespace otdist
