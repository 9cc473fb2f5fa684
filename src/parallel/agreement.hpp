#pragma once

#include "core/function_ref.hpp"
#include "otdist/communicator.hpp"

namespace otdist {

/// Collective. Runs `local_work`, which must call no collective. If it throws on any rank, all
/// ranks throw the lowest such rank's error, as the same kind of `Error`.
void agree_on_failure(const Communicator& comm, FunctionRef<void()> local_work);

}  // namespace otdist
