#pragma once

#include <cstddef>

#include "core/arithmetic.hpp"
#include "core/function_ref.hpp"

// Loops over this rank's threads. Inside one, further loops and BLAS calls run on the calling
// thread. An exception ends the loop early and is rethrown to its caller.
namespace otdist {

/// The threads that a loop started here would use.
std::size_t thread_count();

/// For the calling thread's later loops and BLAS calls.
void set_thread_count(std::size_t threads);

/// Calls `body(task, thread)` for every task, handing them out in order as threads come free.
/// `thread` is below `thread_count()`, and 0 is the calling thread.
void parallel_for(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body);

/// Calls `body(range, part)` on at most `thread_count()` even parts of [0, count), none smaller
/// than `grain`, and returns their number. The split is the same on every run.
std::size_t parallel_ranges(std::size_t count, std::size_t grain,
                            FunctionRef<void(Range, std::size_t)> body);

}  // namespace otdist
