#pragma once

#include <cstddef>

#include "otdist/communicator.hpp"

namespace otdist {

/// Collective. The threads that this rank should run: OMP_NUM_THREADS if that is set, or else its
/// share of the cores that it may use, within the node's CPU quota and SLURM allocation.
std::size_t default_thread_count(const Communicator& comm);

/// The CPUs of this node that the job may use, whatever this rank is bound to.
double cpus_for_job();
double hardware_threads_per_core();

}  // namespace otdist
