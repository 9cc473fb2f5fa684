#include "parallel/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/arithmetic.hpp"
#include "parallel/collectives.hpp"
#include "parallel/limits.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

constexpr double kUsableShare = 0.85;
constexpr double kMebibyte = 1 << 20;
// Mapped but barely touched, so these count only against the process's own limits.
constexpr double kBlasBuffer = 128 * kMebibyte;
constexpr double kStackAndArena = (8 + 64) * kMebibyte;

double page_bytes() { return static_cast<double>(sysconf(_SC_PAGESIZE)); }

double node_bytes() {
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  return std::min({installed, ControlGroups().memory_bytes(), slurm_memory_bytes()});
}

double soft_limit(int resource) {
  rlimit limit{};
  const bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return limited ? static_cast<double>(limit.rlim_cur) : kInfinity;
}

/// What `ulimit -v` and `ulimit -d` leave beside the pages that are already mapped.
double unmapped_bytes() {
  double all_pages = 0;
  double data_pages = 0;
  double skipped = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> skipped >> skipped >> skipped >> skipped >>
      data_pages;
  return std::min(soft_limit(RLIMIT_AS) - all_pages * page_bytes(),
                  soft_limit(RLIMIT_DATA) - data_pages * page_bytes());
}

}  // namespace

std::size_t resident_memory() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<std::size_t>(pages * page_bytes());
}

std::size_t memory_budget(const Context& context) {
  // Measured once, so that the budget does not shrink as it is spent.
  static const double node = node_bytes();
  static const double unmapped = unmapped_bytes();
  const auto threads = static_cast<double>(thread_count());
  const double mappable = unmapped - threads * kBlasBuffer - (threads - 1) * kStackAndArena;
  const double share = kUsableShare * node / ranks_on_node(context.comm);
  const double wanted = context.memory > 0 ? static_cast<double>(context.memory) : share;
  const double budget = std::min({wanted, kUsableShare * std::max(mappable, 0.0), 0x1p63});
  return all_min(context.comm, static_cast<std::size_t>(budget));
}

}  // namespace otdist
