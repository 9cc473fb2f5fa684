#include "parallel/memory.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <tuple>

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

/// /proc/self/statm, kept open because opening it costs several times as much as reading it.
int statm_file() {
  struct Opened {
    pid_t process;
    int file;
  };
  static std::atomic<Opened> shared = Opened{0, -1};
  // After a fork it describes the parent. It is not closed, as the child may have reused its
  // number.
  const pid_t process = getpid();
  Opened known = shared;
  if (known.process == process && known.file >= 0) return known.file;
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (shared.compare_exchange_strong(known, {process, file})) return file;
  close(file);  // Another thread came first.
  return known.file;
}

/// In bytes. All are 0 where the system does not tell.
struct Footprint {
  double mapped;
  double resident;
  double data;
};

Footprint footprint() {
  std::array<char, 160> text{};
  std::ignore = pread(statm_file(), text.data(), text.size() - 1, 0);
  std::array<double, 6> bytes{};
  char* next = text.data();
  for (double& field : bytes)
    field = static_cast<double>(std::strtoull(next, &next, 10)) * page_bytes();
  return {.mapped = bytes[0], .resident = bytes[1], .data = bytes[5]};
}

/// What `ulimit -v` and `ulimit -d` leave beside the pages that are already mapped.
double unmapped_bytes() {
  const Footprint now = footprint();
  return std::min(soft_limit(RLIMIT_AS) - now.mapped, soft_limit(RLIMIT_DATA) - now.data);
}

}  // namespace

std::size_t resident_memory() { return static_cast<std::size_t>(footprint().resident); }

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
