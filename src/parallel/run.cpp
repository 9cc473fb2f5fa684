#include "parallel/run.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

std::int64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

}  // namespace

Run::Run(Context context) : context_(std::move(context)), bytes_at_start_(bytes_sent()) {}

std::string Run::enter(std::string_view phase) {
  const Clock::time_point now = Clock::now();
  if (!phase_.empty()) {
    auto entry = std::ranges::find(seconds_, phase_, [](const auto& e) { return e.first; });
    if (entry == seconds_.end()) entry = seconds_.emplace(entry, phase_, 0.0);
    entry->second += std::chrono::duration<double>(now - phase_start_).count();
  }
  phase_start_ = now;
  title_ = phase;
  return std::exchange(phase_, std::string(phase));
}

void Run::announce_pass() { title_ = phase_ + ", pass " + std::to_string(++passes); }

void Run::report(double fraction) const {
  if (context_.on_progress && comm().rank() == 0) context_.on_progress({title_, fraction});
}

void Run::throw_if_requested_here() const {
  if (context_.stop_requested && context_.stop_requested()) throw Stopped("stopped on request");
}

void Run::stop_if_requested() const {
  agree_on_failure(comm(), [&] { throw_if_requested_here(); });
}

void Run::share_tasks(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) const {
  agree_on_failure(comm(), [&] {
    parallel_for(tasks, [&](std::size_t task, std::size_t thread) {
      if (thread == 0) {
        throw_if_requested_here();
        report(static_cast<double>(task) / static_cast<double>(tasks));
      }
      body(task, thread);
    });
  });
}

RunSummary Run::summary() {
  enter(std::string(phase_));
  RunSummary summary{.ranks = comm().size(),
                     .threads = static_cast<int>(thread_count()),
                     .passes = passes,
                     .iterations = iterations,
                     .label_pairs_solved = label_pairs_solved,
                     .seconds = seconds_,
                     .peak_memory = all_gather(comm(), peak_resident_bytes()),
                     .bytes_communicated = all_sum(comm(), bytes_sent() - bytes_at_start_)};
  for (auto& phase : summary.seconds) phase.second = all_max(comm(), phase.second);
  return summary;
}

}  // namespace otdist
