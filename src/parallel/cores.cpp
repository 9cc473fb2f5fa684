#include "parallel/cores.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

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

}  // namespace

std::size_t default_thread_count(const Communicator& comm) {
  const Communicator node = split_by_node(comm);
  const std::ptrdiff_t sharers = ranks_on_same_cores(node);
  const char* requested = std::getenv("OMP_NUM_THREADS");
  if (requested != nullptr && *requested != '\0') return thread_count();
  const double cores = omp_get_num_procs() / static_cast<double>(sharers);
  const double allowed = std::min(std::ceil(ControlGroups().cpus()), slurm_cpus()) / node.size();
  return static_cast<std::size_t>(std::max(std::min(cores, allowed), 1.0));
}

}  // namespace otdist
