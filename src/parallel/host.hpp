#pragma once

#include "otdist/communicator.hpp"

// For running inside another language's process.
namespace otdist {

/// Collective. `from_mpi` for a communicator that is known by its Fortran handle.
Communicator from_handle(int fortran_handle);

/// Ends the calling thread's idle workers; its next loop starts new ones. A child forked while they
/// live would wait for ever on workers that it did not inherit.
void end_idle_threads();

}  // namespace otdist
