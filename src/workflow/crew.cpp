#include "workflow/crew.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "data/factor_cache.hpp"
#include "otdist/error.hpp"
#include "otdist/workflows.hpp"
#include "parallel/agreement.hpp"
#include "parallel/checkpoint.hpp"
#include "parallel/memory.hpp"
#include "parallel/result_wire.hpp"
#include "parallel/threads.hpp"
#include "workflow/memory_check.hpp"

namespace otdist {
namespace {

/// Longer rounds balance better, and shorter ones end sooner after a failure.
constexpr std::size_t kRunsPerRound = 8;
/// A run gains from another core only if that gets this much work, in multiplications.
constexpr double kWorkPerCore = 2e7;
/// One run on c cores is c to this power times as fast, while c separate runs are c times.
constexpr double kScaling = 0.8;

double work_of(PairShape pair) {
  constexpr double kSolverWorkPerEntry = 100;
  return kWorkPerCore + static_cast<double>(pair.a.rows) * static_cast<double>(pair.b.rows) *
                            (static_cast<double>(pair.a.width) + kSolverWorkPerEntry);
}

struct Layout {
  int ranks;
  int threads;
  int teams = 1;
  int lanes = 1;

  [[nodiscard]] int team_size() const { return ranks / teams; }

  /// In arbitrary units.
  [[nodiscard]] double time_for(std::span<const PairShape> tasks) const {
    const double cores = static_cast<double>(team_size()) * threads / lanes;
    double total = 0;
    double longest = 0;
    for (const PairShape task : tasks) {
      const double work = work_of(task);
      const double time = work / std::pow(std::min(cores, work / kWorkPerCore), kScaling);
      total += time;
      longest = std::max(longest, time);
    }
    const auto count = static_cast<double>(tasks.size());
    return std::max(longest, total / count * std::ceil(count / teams / lanes));
  }

  [[nodiscard]] double bytes_for(PairShape task, const MemoryNeed& need) const {
    return lanes * need(task.a, task.b, team_size(), threads / lanes);
  }

  /// On one rank. Teams copy the datasets from shares of all ranks.
  [[nodiscard]] double bytes_for_datasets(double total) const {
    return total / team_size() + (teams > 1 ? total / ranks : 0);
  }
};

/// Those with more than one run at a time.
std::vector<Layout> divisions_of(Layout whole) {
  std::vector<Layout> layouts;
  for (int teams = 2; teams <= whole.ranks; ++teams) {
    if (whole.ranks % teams == 0) layouts.push_back({whole.ranks, whole.threads, teams});
  }
  if (whole.threads > 1) {
    layouts.push_back({whole.ranks, whole.threads, whole.ranks, whole.threads});
  }
  return layouts;
}

Result checked(Result result) {
  if (std::isfinite(value_in(result))) return result;
  throw InputError(fmt::format(
      "{} against {} is beyond the range of float64; scale the features down, or lower --p",
      result.datasets[0].source, result.datasets[1].source));
}

}  // namespace

Crew::Crew(std::span<const PairShape> tasks, const MemoryNeed& need, Stock stock, Run& run)
    : run_(run) {
  const Communicator& comm = run.comm();
  const Layout whole{comm.size(), static_cast<int>(all_max(comm, thread_count()))};
  const PairShape largest =
      std::ranges::max(tasks, {}, [&](PairShape task) { return whole.bytes_for(task, need); });
  const std::size_t budget = memory_budget(run.context());
  refuse_unless_fits(need, largest.a, largest.b, whole.ranks, whole.threads, budget);

  const auto room_in = [&](Layout layout) {
    return static_cast<double>(budget) - layout.bytes_for(largest, need);
  };
  const auto holds_datasets = [&](Layout layout) {
    return layout.bytes_for_datasets(stock.datasets) <= room_in(layout);
  };
  Layout best = whole;
  for (const Layout layout : divisions_of(whole)) {
    if (holds_datasets(layout) && layout.time_for(tasks) < best.time_for(tasks)) best = layout;
  }
  teams_ = best.teams;
  lanes_ = static_cast<std::size_t>(best.lanes);
  room_for_datasets_ = holds_datasets(best) ? kInfinity : room_in(best) / 2 * whole.ranks;

  const double kept = best.bytes_for_datasets(std::min(stock.datasets, room_for_datasets_));
  const double cache = std::min(stock.factors / best.team_size(), (room_in(best) - kept) / 2);
  team_.comm = teams_ == 1 ? comm : split(comm, comm.rank() % teams_);
  if (teams_ > 1) across_ = split(comm, comm.rank() / teams_);
  team_.memory =
      static_cast<std::size_t>((static_cast<double>(budget) - kept - cache) / best.lanes);
  if (cache > 0) team_.factor_cache = std::make_shared<FactorCache>(cache);
}

std::vector<std::size_t> Crew::own_share(std::span<const PairShape> tasks,
                                         std::span<const std::size_t> round) const {
  std::vector<double> loads(static_cast<std::size_t>(teams_));
  std::vector<std::size_t> share;
  for (const std::size_t task : round) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += work_of(tasks[task]);
    if (lightest - loads.begin() == run_.comm().rank() % teams_) share.push_back(task);
  }
  return share;
}

std::vector<Crew::Done> Crew::work(std::span<const std::size_t> share, Task task,
                                   FunctionRef<void(double)> report) const {
  std::vector<Done> done(share.size());
  std::atomic<std::size_t> finished = 0;
  std::atomic<bool> stopping = false;
  const auto run_one = [&](std::size_t index, std::size_t thread) {
    // Only the calling thread may use the caller's functions.
    const auto tell = [&] {
      if (thread == 0) report(static_cast<double>(finished) / static_cast<double>(share.size()));
    };
    Context context = team_;
    context.on_progress = [&](const Progress& /*of_one_run*/) { tell(); };
    context.stop_requested = [&] {
      const auto& requested = run_.context().stop_requested;
      if (thread == 0 && requested && requested()) stopping = true;
      return stopping.load();
    };
    tell();
    done[index] = {share[index], checked(task(share[index], context))};
    if (team_.comm.rank() == 0 && done[index].second.converged) {
      run_.checkpoint().add(saved_as(), std::vector{done[index]});
    }
    ++finished;
  };
  // The last few get all threads, if they would leave most of them idle.
  const std::size_t odd = share.size() % lanes_;
  const std::size_t side_by_side = lanes_ == 1 ? 0 : share.size() - (2 * odd <= lanes_ ? odd : 0);
  report(0);  // The other threads may take every task.
  parallel_for(side_by_side, run_one);
  for (std::size_t index = side_by_side; index < share.size(); ++index) run_one(index, 0);
  return done;
}

void Crew::complete(std::string_view phase, std::span<const PairShape> tasks, Task task,
                    Results& results) {
  const Run::Phase timed(run_, phase);
  ++calls_;
  Checkpoint& checkpoint = run_.checkpoint();
  checkpoint.save();
  for (auto& [index, result] : wire::all_join(run_.comm(), checkpoint.held<Done>(saved_as()))) {
    results.at(index) = std::move(result);
  }
  std::vector<std::size_t> open;
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    if (!results[k]) open.push_back(k);
  }
  std::ranges::stable_sort(open, std::greater(), [&](std::size_t k) { return work_of(tasks[k]); });
  const std::size_t at_once = static_cast<std::size_t>(teams_) * lanes_;
  const std::size_t length = at_once == 1 ? 1 : at_once * kRunsPerRound;
  for (std::size_t first = 0; first < open.size(); first += length) {
    run_.stop_if_requested();
    const auto round = std::span(open).subspan(first, std::min(length, open.size() - first));
    const auto report = [&](double part) {
      run_.report((static_cast<double>(first) + part * static_cast<double>(round.size())) /
                  static_cast<double>(open.size()));
    };
    // An `Error` reaches all ranks of its team, which then tell the others. Any other exception
    // may have left its team waiting, and must end the job.
    std::vector<Done> done;
    std::exception_ptr failure;
    try {
      done = work(own_share(tasks, round), task, report);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    agree_on_failure(run_.comm(), [&] {
      if (failure) std::rethrow_exception(failure);
    });
    if (team_.comm.rank() != 0) done.clear();
    for (auto& [index, result] : wire::all_join(run_.comm(), std::move(done))) {
      run_.passes += result.run.passes;
      run_.iterations += result.run.iterations;
      run_.label_pairs_solved += result.run.label_pairs_solved;
      results[index] = std::move(result);
    }
    checkpoint.save_if_due();
  }
}

std::vector<Result> Crew::run_all(std::span<const PairShape> tasks, Task task) {
  Results results(tasks.size());
  complete("compare", tasks, task, results);
  std::vector<Result> all(tasks.size());
  std::ranges::transform(results, all.begin(), [](auto& result) { return std::move(*result); });
  return all;
}

}  // namespace otdist
