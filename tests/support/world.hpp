#pragma once

#include "otdist/communicator.hpp"

namespace otdist::testing {

/// All ranks under mpirun, else one. Tests on it use EXPECT, never ASSERT: a rank that left a
/// test early would leave the others waiting in a collective.
const Communicator& world();

}  // namespace otdist::testing
