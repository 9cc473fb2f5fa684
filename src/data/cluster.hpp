#pragma once

#include <cstdint>
#include <string>

#include "data/sample.hpp"
#include "otdist/options.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Collective. Gives a measured sample labels and classes, in place of any it had. They depend on
/// its rows, their order and `seed`, and not on the ranks or threads. Clusters are named "0", "1",
/// and so on, and DBSCAN's noise "-1". Returns a sentence on what it found, for the user.
std::string cluster(Sample& sample, const Clustering& method, std::uint64_t seed, Run& run);

}  // namespace otdist
