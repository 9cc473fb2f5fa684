#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/function_ref.hpp"
#include "otdist/context.hpp"
#include "otdist/result.hpp"
#include "parallel/collectives.hpp"

namespace otdist {

/// One computation's ranks, clocks, counters and line to its caller. The default is one rank
/// that reports nothing, as inner problems on worker threads need.
class Run {
 public:
  Run() = default;
  explicit Run(Context context);

  /// While it lives, time and progress count towards `name`. Phases nest: the inner one pauses
  /// the outer. All ranks must enter the same phases in the same order.
  class Phase {
   public:
    Phase(Run& run, std::string_view name) : run_(run), outer_(run.enter(name)) {}
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase() { run_.enter(outer_); }

   private:
    Run& run_;
    std::string outer_;
  };

  [[nodiscard]] const Communicator& comm() const { return context_.comm; }
  [[nodiscard]] const Context& context() const { return context_; }

  /// Counts a sweep over a full cost matrix that is about to start, and names it in reports.
  void announce_pass();

  /// Inactive unless the context has one.
  [[nodiscard]] Checkpoint& checkpoint() const;

  /// Tells the caller how much of the current phase is done.
  void report(double fraction) const;

  /// Collective. Throws `Stopped` on all ranks if the caller asked any of them to stop.
  void stop_if_requested() const;

  /// Collective. `parallel_for` for long loops: it reports progress, heeds a request to stop
  /// between tasks, and turns a failure on one rank into the same exception on all.
  void share_tasks(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) const;

  /// For the body of `share_tasks` to call now and then, if one task may take seconds.
  void heed_stop_request(std::size_t thread) const;

  /// Collective.
  [[nodiscard]] RunSummary summary();

  std::int64_t passes = 0;
  std::int64_t iterations = 0;
  std::int64_t label_pairs_solved = 0;  ///< Over all ranks.
  std::int64_t label_pairs_here = 0;
  std::int64_t cost_entries_here = 0;

 private:
  using Clock = std::chrono::steady_clock;

  /// Returns the phase that was current.
  std::string enter(std::string_view phase);

  Context context_;
  std::string phase_;
  std::string title_;  ///< The phase, and the pass if it has begun any.
  Clock::time_point phase_start_ = Clock::now();
  std::vector<std::pair<std::string, double>> seconds_;
  Traffic traffic_at_start_;
  mutable bool stopping_ = false;  ///< Set by the calling thread, and read by all.
};

}  // namespace otdist
