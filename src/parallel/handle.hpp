#pragma once

#include <mpi.h>

#include "otdist/communicator.hpp"

namespace otdist {

/// Owns an MPI communicator.
struct Communicator::Handle {
  explicit Handle(MPI_Comm owned) : comm(owned) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  MPI_Comm comm;
  int ranks_on_node = 0;  ///< 0 until first asked for.
};

}  // namespace otdist
