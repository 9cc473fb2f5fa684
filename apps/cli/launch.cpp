#include "cli/launch.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "cli/terminal.hpp"
#include "otdist/mpi.hpp"

namespace otdist::cli {
namespace {

/// SLURM_PROCID is no sign of a launcher: plain batch scripts have it too.
bool launched_with_others() {
  if (const char* size = std::getenv("OMPI_COMM_WORLD_SIZE")) return std::string_view(size) != "1";
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

// The library talks on its own communicators, so any message on MPI_COMM_WORLD is a failing rank's
// claim to make the report.

bool claimed_below(int end) {
  int found = 0;
  for (int rank = 0; rank < end && found == 0; ++rank) {
    // Twice, because a probe that fetches a message may not yet report it.
    MPI_Iprobe(rank, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Iprobe(rank, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  return found != 0;
}

bool wins_report(const Communicator& comm) {
  if (claimed_below(comm.size())) return false;
  for (int rank = 0; rank < comm.size(); ++rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return !claimed_below(comm.rank());
}

}  // namespace

Launch::Launch() : started_(launched_with_others()) {
  if (!started_) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  comm_ = from_mpi(MPI_COMM_WORLD);
}

Launch::~Launch() {
  comm_ = {};
  if (started_) MPI_Finalize();
}

void Launch::fail_alone(std::string_view message, int status) const {
  if (comm_.size() == 1) {
    print_error(message);
    return;
  }
  if (wins_report(comm_)) {
    print_error(fmt::format("rank {}: {}", comm_.rank(), message));
  } else {
    std::this_thread::sleep_for(std::chrono::seconds(5));  // Until the winner ends the job.
  }
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace otdist::cli
