#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "otdist/comparison.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// The sizes of the two datasets of one run.
struct PairShape {
  Shape a;
  Shape b;
};

/// What a workflow would like to keep between its runs, in bytes over all ranks.
struct Stock {
  double datasets = 0;
  double factors = 0;
};

/// Shares many runs of a measure among the ranks and threads. The ranks form teams, each with a
/// copy of the datasets, and a team of one may give each of its threads a run of its own.
class Crew {
 public:
  /// Collective over the context's communicator. It may be called on several threads at once.
  using Task = FunctionRef<Result(std::size_t task, const Context& context)>;
  /// By task, and empty for those not yet done. The same on every rank.
  using Results = std::vector<std::optional<Result>>;

  /// Collective. Takes the quickest layout that fits in memory, and refuses a pair that cannot fit.
  Crew(std::span<const PairShape> tasks, const MemoryNeed& need, Stock stock, Run& run);

  /// The ranks whose rows, joined, are this rank's share of its team's copy of a dataset.
  [[nodiscard]] const Communicator& across() const { return across_; }
  /// The bytes of datasets, over all ranks, that may stay in memory. With more than one run at a
  /// time, that is all of them.
  [[nodiscard]] double room_for_datasets() const { return room_for_datasets_; }

  /// Collective. Fills the empty `results`, from the run's checkpoint or in rounds of work.
  /// Progress starts from 0, so each call needs a `phase` of its own.
  void complete(std::string_view phase, std::span<const PairShape> tasks, Task task,
                Results& results);
  /// Collective. The same from nothing, as the phase "compare".
  std::vector<Result> run_all(std::span<const PairShape> tasks, Task task);

 private:
  using Done = std::pair<std::size_t, Result>;

  [[nodiscard]] std::vector<std::size_t> own_share(std::span<const PairShape> tasks,
                                                   std::span<const std::size_t> round) const;
  /// Collective over the team. `report` hears which part of `share` is done.
  [[nodiscard]] std::vector<Done> work(std::span<const std::size_t> share, Task task,
                                       FunctionRef<void(double)> report) const;

  /// The checkpoint's list for the present call of `complete`.
  [[nodiscard]] std::string saved_as() const { return "runs " + std::to_string(calls_); }

  Run& run_;
  int calls_ = 0;
  int teams_ = 1;
  std::size_t lanes_ = 1;  ///< Runs at a time in one team.
  Communicator across_;
  Context team_;
  double room_for_datasets_ = 0;
};

}  // namespace otdist
