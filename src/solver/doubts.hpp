#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "solver/vectors.hpp"

namespace otdist {

/// Collective. A size such that the `doubt(k)` below it add up to no more than `allowed`, over all
/// ranks. Removing the others is then enough.
template <class Doubt>
double least_doubt_to_remove(const Communicator& comm, std::size_t count, double allowed,
                             Doubt doubt) {
  // Bin k gathers the doubts that are about 2^−k of what is allowed.
  constexpr int kBins = 64;
  std::vector<Vector> bins(thread_count(), Vector(kBins));
  parallel_ranges(count, kVectorGrain, [&](Range range, std::size_t part) {
    for (std::size_t k = range.begin; k < range.end; ++k) {
      const double share = doubt(k) / allowed;
      const std::int64_t exponent = (std::bit_cast<std::int64_t>(share) >> 52) - 1023;
      bins[part][static_cast<std::size_t>(std::clamp<std::int64_t>(-exponent, 0, kBins - 1))] +=
          share;
    }
  });
  for (std::size_t part = 1; part < bins.size(); ++part) bins[0] = added(bins[0], 1, bins[part]);
  all_reduce(comm, bins[0]);
  double spared = 0;
  for (int bin = kBins - 1; bin >= 0; --bin) {
    spared += bins[0][static_cast<std::size_t>(bin)];
    if (!(spared <= 1)) return std::ldexp(allowed, -bin);
  }
  return kInfinity;
}

}  // namespace otdist
