#include "cli/load_guard.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

namespace otdist::cli {
namespace {

bool memory_is_limited() {
  rlimit all{};
  rlimit data{};
  return getrlimit(RLIMIT_AS, &all) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
         (all.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY);
}

/// In CPU time, which a slow file system does not use up. 0 stops the timer.
void set_timer(time_t seconds) {
  const itimerval timer = {.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void give_up(int /*signal*/) {
  static constexpr std::string_view kLine =
      "otdist: error: OpenBLAS cannot map its 128 MiB of memory per thread; raise ulimit -v and "
      "ulimit -d, or lower OMP_NUM_THREADS\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(2);
}

void start_load_guard() {
  if (!memory_is_limited()) return;
  std::signal(SIGPROF, give_up);  // NOLINT(bugprone-signal-handler): string_view only reads.
  set_timer(1);
}

// The loader calls this before any library's constructor.
[[gnu::section(".preinit_array"), gnu::used]] void (*before_libraries)() = start_load_guard;

}  // namespace

void end_load_guard() {
  if (memory_is_limited()) set_timer(0);
}

}  // namespace otdist::cli
