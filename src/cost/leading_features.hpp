#pragma once

#include "cost/cloud.hpp"

namespace otdist {

/// Collective. The same points with only the `count` features that vary most. No two of them lie
/// farther apart than before.
Cloud leading_features(const Communicator& comm, const Cloud& cloud, std::size_t count);

}  // namespace otdist
