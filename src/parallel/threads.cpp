#include "parallel/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace otdist {
namespace {

void on_threads(std::size_t threads, FunctionRef<void(std::size_t, std::size_t)> body) {
  if (threads <= 1) {
    body(0, 1);
    return;
  }
  std::exception_ptr failure;
  // The whole team starts even for fewer tasks: resizing it ends and creates threads.
#pragma omp parallel
  try {
    body(static_cast<std::size_t>(omp_get_thread_num()),
         static_cast<std::size_t>(omp_get_num_threads()));
  } catch (...) {
#pragma omp critical(otdist_failure)
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::size_t thread_count() {
  return omp_in_parallel() != 0 ? 1 : static_cast<std::size_t>(omp_get_max_threads());
}

void set_thread_count(std::size_t threads) { omp_set_num_threads(static_cast<int>(threads)); }

void parallel_for(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) {
  std::atomic<std::size_t> next = 0;
  on_threads(std::min(tasks, thread_count()), [&](std::size_t thread, std::size_t /*team*/) {
    try {
      for (std::size_t task = next++; task < tasks; task = next++) body(task, thread);
    } catch (...) {
      next = tasks;
      throw;
    }
  });
}

std::size_t parallel_ranges(std::size_t count, std::size_t grain,
                            FunctionRef<void(Range, std::size_t)> body) {
  const std::size_t parts =
      std::clamp(count / std::max(grain, std::size_t{1}), std::size_t{1}, thread_count());
  on_threads(parts, [&](std::size_t thread, std::size_t team) {
    for (std::size_t part = thread; part < parts; part += team) {
      body(even_share(count, part, parts), part);
    }
  });
  return parts;
}

}  // namespace otdist
