#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/cluster/screen.hpp"
#include "data/sample.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Collective. `count` distinct rows, one after another, by greedy k-means++ (Arthur and
/// Vassilvitskii 2007). `screened` holds the sample's rows in `frame`. Throws `InputError` if it
/// has fewer distinct rows.
std::vector<double> kmeans_seeds(const Sample& sample, std::span<const double> weights,
                                 const ScreenedRows& screened, const Frame& frame,
                                 std::size_t count, std::uint64_t seed, Run& run);

}  // namespace otdist
