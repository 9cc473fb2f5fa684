#include "parallel/run.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/checkpoint.hpp"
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

Run::Run(Context context) : context_(std::move(context)), traffic_at_start_(traffic()) {}

Checkpoint& Run::checkpoint() const {
  static Checkpoint inactive;
  return context_.checkpoint ? *context_.checkpoint : inactive;
}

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

void Run::heed_stop_request(std::size_t thread) const {
  const std::atomic_ref stopping(stopping_);
  if (thread == 0 && context_.stop_requested && context_.stop_requested()) stopping = true;
  if (stopping) throw Stopped("stopped on request");
}

void Run::stop_if_requested() const {
  agree_on_failure(comm(), [&] { heed_stop_request(0); });
}

void Run::share_tasks(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) const {
  agree_on_failure(comm(), [&] {
    heed_stop_request(0);  // The other threads may take every task.
    parallel_for(tasks, [&](std::size_t task, std::size_t thread) {
      heed_stop_request(thread);
      if (thread == 0) report(static_cast<double>(task) / static_cast<double>(tasks));
      body(task, thread);
    });
  });
}

RunSummary Run::summary() {
  enter(std::string(phase_));
  const Traffic now = traffic();
  const RankSummary here{cost_entries_here, label_pairs_here, now.bytes - traffic_at_start_.bytes,
                         now.calls - traffic_at_start_.calls,
                         now.seconds - traffic_at_start_.seconds};
  RunSummary summary{.ranks = comm().size(),
                     .threads = static_cast<int>(thread_count()),
                     .passes = passes,
                     .iterations = iterations,
                     .label_pairs_solved = label_pairs_solved,
                     .seconds = seconds_,
                     .peak_memory = all_gather(comm(), peak_resident_bytes()),
                     .bytes_communicated = all_sum(comm(), here.bytes_sent),
                     .per_rank = all_gather(comm(), here)};
  for (auto& phase : summary.seconds) phase.second = all_max(comm(), phase.second);
  return summary;
}

}  // namespace otdist
