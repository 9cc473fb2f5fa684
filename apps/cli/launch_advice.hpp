#pragma once

#include "otdist/communicator.hpp"

namespace otdist::cli {

/// Collective, once the thread count is set. Warns where the launch wastes the machine. Idle cores
/// pass without a word if the user `chose_threads`.
void warn_of_waste(const Communicator& comm, bool chose_threads);

}  // namespace otdist::cli
