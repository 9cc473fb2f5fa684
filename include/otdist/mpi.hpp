#pragma once

#include <mpi.h>

#include "otdist/communicator.hpp"

namespace otdist {

/// Collective. Duplicates `comm`, so otdist's messages never meet the caller's. The caller
/// initialises MPI, with at least MPI_THREAD_FUNNELED.
Communicator from_mpi(MPI_Comm comm);

}  // namespace otdist
