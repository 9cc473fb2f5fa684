#include "otdist/mpi.hpp"
#include "parallel/collectives.hpp"
#include "parallel/handle.hpp"

namespace otdist {
namespace {

Communicator adopt(MPI_Comm comm) {
  auto handle = std::make_shared<Communicator::Handle>(comm);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  return {std::move(handle), rank, size};
}

}  // namespace

Communicator::Handle::~Handle() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&comm);
}

Communicator from_mpi(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return adopt(copy);
}

Communicator split(const Communicator& comm, int group) {
  if (comm.size() == 1) return {};
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(comm.handle().comm, group, comm.rank(), &part);
  return adopt(part);
}

Communicator split_by_node(const Communicator& comm) {
  if (comm.size() == 1) return {};
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(comm.handle().comm, MPI_COMM_TYPE_SHARED, comm.rank(), MPI_INFO_NULL, &part);
  return adopt(part);
}

int ranks_on_node(const Communicator& comm) {
  if (comm.size() == 1) return 1;
  int& known = comm.handle().ranks_on_node;
  if (known == 0) known = split_by_node(comm).size();
  return known;
}

}  // namespace otdist
