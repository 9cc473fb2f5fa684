#include "solver/line_distance.hpp"

#include <numeric>

#include "parallel/threads.hpp"
#include "solver/line_kernels.hpp"

namespace otdist {

LineDistance::LineDistance(std::span<const double> weights_a, std::span<const double> weights_b,
                           double p)
    : masses_(weights_a, weights_b), p_(p), workspaces_(thread_count()) {
  if (!masses_.even) return;
  std::vector<std::int64_t> ends_a = std::move(masses_.a);
  std::vector<std::int64_t> ends_b = std::move(masses_.b);
  std::partial_sum(ends_a.begin(), ends_a.end(), ends_a.begin());
  std::partial_sum(ends_b.begin(), ends_b.end(), ends_b.begin());
  walk_staircase(ends_a, ends_b, [&](std::size_t i, std::size_t j, std::int64_t mass) {
    if (mass == 0) return;
    even_entries_.push_back({static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j)});
    even_weights_.push_back(static_cast<double>(mass) * masses_.unit);
  });
}

template <class Real>
double LineDistance::with_even_weights(std::span<Real> a, std::span<Real> b,
                                       Workspace& space) const {
  space.sorter.sort(a);
  space.sorter.sort(b);
  space.gaps.resize(even_entries_.size());
  std::ranges::transform(even_entries_, space.gaps.begin(),
                         [&](Entry entry) { return a[entry.row] - b[entry.column]; });
  return kernels::weighted_norm(space.gaps.data(), even_weights_.data(), space.gaps.size(), p_);
}

template <class Real>
double LineDistance::with_any_weights(std::span<Real> a, std::span<Real> b,
                                      Workspace& space) const {
  space.sorter.sort(a, masses_.a, space.ends_a);
  space.sorter.sort(b, masses_.b, space.ends_b);
  space.gaps.resize(a.size() + b.size());
  space.weights.resize(a.size() + b.size());
  std::size_t count = 0;
  walk_staircase(space.ends_a, space.ends_b, [&](std::size_t i, std::size_t j, std::int64_t mass) {
    space.gaps[count] = a[i] - b[j];
    space.weights[count] = static_cast<double>(mass) * masses_.unit;
    // A sliver that only rounding made would keep equal sets apart.
    count += static_cast<std::size_t>(mass > masses_.slack);
  });
  return kernels::weighted_norm(space.gaps.data(), space.weights.data(), count, p_);
}

template <class Real>
double LineDistance::operator()(std::span<Real> a, std::span<Real> b, std::size_t thread) {
  Workspace& space = workspaces_[thread];
  return masses_.even ? with_even_weights(a, b, space) : with_any_weights(a, b, space);
}

template double LineDistance::operator()(std::span<float>, std::span<float>, std::size_t);
template double LineDistance::operator()(std::span<double>, std::span<double>, std::size_t);

}  // namespace otdist
