#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/sample.hpp"
#include "otdist/options.hpp"
#include "parallel/run.hpp"

namespace otdist {

inline constexpr std::int64_t kNoise = -1;

/// A core row has at least `min_points` rows within the radius, itself included.
struct Density {
  double squared_radius = 0;
  std::size_t min_points = 0;
};

/// Collective. Fills in what `options` leave open: a minimum of log2(rows), at least 2, and the
/// radius at which nine in ten of a random sample of the rows are core rows.
Density choose_density(const Sample& sample, const Dbscan& options, std::uint64_t seed, Run& run);

/// Collective. DBSCAN (Ester et al. 1996), without regard to weights. For each of this rank's rows,
/// `kNoise` or the place among all ranks' rows of its cluster's first core row. A row that borders
/// on several clusters joins that of its first core neighbour.
std::vector<std::int64_t> dbscan(const Sample& sample, const Density& density, Run& run);

}  // namespace otdist
