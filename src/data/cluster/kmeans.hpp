#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/sample.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Collective. For each of this rank's rows, its cluster below `clusters`, by weighted Lloyd
/// iterations from k-means++ seeds. Throws `InputError` if there are fewer distinct rows.
std::vector<std::int64_t> kmeans(const Sample& sample, std::size_t clusters, std::uint64_t seed,
                                 Run& run);

}  // namespace otdist
