#include "parallel/host.hpp"

#include <omp.h>

#include "otdist/error.hpp"
#include "otdist/mpi.hpp"

namespace otdist {

Communicator from_handle(int fortran_handle) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized == 0 || finalized != 0) {
    throw InputError(
        "otdist's MPI library is not running; build otdist and mpi4py against the same one");
  }
  MPI_Comm comm = MPI_Comm_f2c(fortran_handle);
  int between_groups = 0;
  if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &between_groups);
  if (comm == MPI_COMM_NULL || between_groups != 0) {
    throw InputError("the communicator is null or joins two groups; pass an ordinary one");
  }
  return from_mpi(comm);
}

void end_idle_threads() { omp_pause_resource_all(omp_pause_soft); }

}  // namespace otdist
