#include "cli/launch_advice.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <string_view>

#include "cli/terminal.hpp"
#include "parallel/collectives.hpp"
#include "parallel/cores.hpp"
#include "parallel/limits.hpp"
#include "parallel/threads.hpp"

namespace otdist::cli {
namespace {

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

/// The launcher's own count of the processes that it started.
std::int64_t processes_launched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* text = std::getenv(name)) return std::strtoll(text, nullptr, 10);
  }
  return 1;
}

bool is_first_copy() {
  const char* rank = std::getenv(is_set("PMI_RANK") ? "PMI_RANK" : "SLURM_PROCID");
  return rank == nullptr || std::string_view(rank) == "0";
}

/// Collective.
void warn_of_idle_cores(const Communicator& comm) {
  const Communicator node = split_by_node(comm);
  const auto threads = static_cast<double>(all_sum(node, thread_count()));
  // Outside SLURM only mpirun's binding withholds cores unasked.
  const bool bound = is_set("OMPI_MCA_orte_bound_at_launch");
  const double offered = bound ? cpus_for_job() : slurm_cpus();
  // Half of them may be the second threads of cores, which a launcher rightly leaves out.
  const bool idle =
      std::isfinite(offered) && threads * hardware_threads_per_core() <= 0.75 * offered;
  const int first = static_cast<int>(all_min(comm, std::int64_t{idle ? comm.rank() : comm.size()}));
  if (comm.rank() != first) return;
  const char* remedy = "give srun --cpus-per-task, or start more ranks";
  if (bound) remedy = "give mpirun --bind-to none, or start more ranks";
  if (is_set("OMP_NUM_THREADS")) remedy = "unset OMP_NUM_THREADS, or start more ranks";
  print_warning(fmt::format("a node runs {} thread{} on its {} CPUs; {}", threads,
                            threads == 1 ? "" : "s", offered, remedy));
}

}  // namespace

void warn_of_waste(const Communicator& comm, bool chose_threads) {
  if (comm.size() == 1 && processes_launched() > 1) {
    if (!is_first_copy()) return;
    print_warning(
        fmt::format("{} processes were started, and each works alone; for one job, start them with "
                    "srun --mpi=pmix, or with the mpirun of the MPI that otdist was built with",
                    processes_launched()));
  } else if (!chose_threads) {
    warn_of_idle_cores(comm);
  }
}

}  // namespace otdist::cli
