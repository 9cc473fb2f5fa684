#pragma once

#include <vector>

#include "data/rows.hpp"
#include "parallel/threads.hpp"

namespace otdist {

/// Collective. For each feature, the sum over all ranks' rows of what `add(range, sum)` adds.
std::vector<double> sum_per_feature(const Communicator& comm, const Rows& rows,
                                    FunctionRef<void(Range, double*)> add);

}  // namespace otdist
