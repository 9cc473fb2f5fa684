#include "parallel/cores.hpp"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "parallel/collectives.hpp"
#include "parallel/limits.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Collective. The ranks of `node`, this one included, that may run on this one's cores.
std::ptrdiff_t ranks_on_same_cores(const Communicator& node) {
  cpu_set_t mine{};
  const bool known = sched_getaffinity(0, sizeof(mine), &mine) == 0;
  return std::ranges::count_if(all_gather(node, mine), [&](cpu_set_t other) {
    CPU_AND(&other, &other, &mine);
    return !known || CPU_COUNT(&other) > 0;
  });
}

double cpus_allowed() {
  // Read once: the files take longer than a small problem does.
  static const double quota = std::ceil(ControlGroups().cpus());
  return std::min(quota, slurm_cpus());
}

}  // namespace

std::size_t default_thread_count(const Communicator& comm) {
  const Communicator node = split_by_node(comm);
  const std::ptrdiff_t sharers = ranks_on_same_cores(node);
  const char* requested = std::getenv("OMP_NUM_THREADS");
  if (requested != nullptr && *requested != '\0') return thread_count();
  const double cores = omp_get_num_procs() / static_cast<double>(sharers);
  const double allowed = cpus_allowed() / node.size();
  return static_cast<std::size_t>(std::max(std::min(cores, allowed), 1.0));
}

double cpus_for_job() {
  // The launcher, which is the parent, is not bound.
  cpu_set_t cpus{};
  const bool known = sched_getaffinity(getppid(), sizeof(cpus), &cpus) == 0;
  return std::min<double>(known ? CPU_COUNT(&cpus) : omp_get_num_procs(), cpus_allowed());
}

double hardware_threads_per_core() {
  int active = 0;
  std::ifstream("/sys/devices/system/cpu/smt/active") >> active;
  return active != 0 ? 2 : 1;
}

}  // namespace otdist
