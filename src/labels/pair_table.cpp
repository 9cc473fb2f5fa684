#include "labels/pair_table.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <utility>

#include "labels/pair_batch.hpp"
#include "parallel/checkpoint.hpp"
#include "parallel/collectives.hpp"
#include "parallel/route.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Keys sort by band of columns, then by row: a band's classes stay in cache as the rows pass.
constexpr unsigned kBandBits = 6;
constexpr std::uint64_t kInBand = (1U << kBandBits) - 1;

std::uint64_t key_of(LabelPair pair) {
  const std::uint64_t band = pair.column >> kBandBits;
  return (band << 32 | pair.row) << kBandBits | (pair.column & kInBand);
}

LabelPair pair_of(std::uint64_t key) {
  return {static_cast<std::uint32_t>(key >> kBandBits),
          static_cast<std::uint32_t>((key >> 32 & ~kInBand) | (key & kInBand))};
}

struct SavedPair {
  LabelPair pair;
  Interval answer;
};

/// Cuts the labels into `count` runs of about equal bytes, and gives each label's run.
std::vector<int> group_labels(const std::vector<std::size_t>& bytes, int count) {
  const std::size_t each = total_of(bytes) / static_cast<std::size_t>(count) + 1;
  std::vector<int> groups;
  std::size_t before = 0;
  for (const std::size_t size : bytes) {
    groups.push_back(static_cast<int>(before / each));
    before += size;
  }
  return groups;
}

}  // namespace

PairTable::PairTable(std::unique_ptr<PairMethod> method, bool symmetric, Run& run)
    : method_(std::move(method)),
      symmetric_(symmetric),
      run_(run),
      row_bytes_(method_->bytes(Side::row)),
      column_bytes_(method_->bytes(Side::column)),
      row_groups_(group_labels(row_bytes_, run.comm().size())),
      column_groups_(group_labels(column_bytes_, run.comm().size())) {}

int PairTable::home_of(LabelPair pair) const {
  // Whole blocks of the table share a home, so that neighbouring pairs share their classes.
  return (row_groups_[pair.row] + column_groups_[pair.column]) % run_.comm().size();
}

void PairTable::resume(std::string name) {
  if (!run_.checkpoint().active()) return;
  saved_as_ = std::move(name);
  std::vector<SavedPair> saved = run_.checkpoint().held<SavedPair>(saved_as_);
  std::vector<int> homes(saved.size());
  std::ranges::transform(saved, homes.begin(), [&](const SavedPair& s) { return home_of(s.pair); });
  saved = Route(run_.comm(), homes).forward(saved);
  std::ranges::sort(saved, {}, [](const SavedPair& s) { return key_of(s.pair); });
  for (const auto& [pair, answer] : saved) {
    keys_.push_back(key_of(pair));
    answers_.push_back(answer);
  }
}

std::vector<LabelPair> PairTable::known_pairs() const {
  std::vector<LabelPair> pairs(keys_.size());
  std::ranges::transform(keys_, pairs.begin(), pair_of);
  return pairs;
}

void PairTable::keep(std::span<const LabelPair> pairs, std::span<const Interval> answers) const {
  if (saved_as_.empty()) return;
  std::vector<SavedPair> saved(pairs.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) saved[k] = {pairs[k], answers[k]};
  run_.checkpoint().add(saved_as_, std::move(saved));
}

std::vector<Interval> PairTable::solve(std::span<const LabelPair> pairs) {
  const Run::Phase phase(run_, "label distances");
  const Communicator& comm = run_.comm();
  std::vector<std::uint64_t> keys(pairs.size());
  std::vector<int> homes(pairs.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    LabelPair pair = pairs[k];
    if (symmetric_ && pair.row > pair.column) std::swap(pair.row, pair.column);
    keys[k] = key_of(pair);
    homes[k] = home_of(pair);
  }
  const Route route(comm, homes);
  return route.backward(look_up(route.forward(keys)));
}

std::vector<Interval> PairTable::look_up(const std::vector<std::uint64_t>& keys) {
  Buffer<hwy::K64V64> requests(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) requests[k] = {.value = k, .key = keys[k]};
  hwy::Sorter()(requests.data(), requests.size(), hwy::SortAscending());

  std::vector<std::uint64_t> new_keys;
  std::vector<LabelPair> new_pairs;
  auto known = keys_.begin();
  for (const hwy::K64V64& request : requests) {
    while (known != keys_.end() && *known < request.key) ++known;
    if (known != keys_.end() && *known == request.key) continue;
    if (!new_keys.empty() && new_keys.back() == request.key) continue;
    const LabelPair pair = pair_of(request.key);
    if (symmetric_ && pair.row == pair.column) continue;
    new_keys.push_back(request.key);
    new_pairs.push_back(pair);
  }
  remember(new_keys, solve_new(new_pairs));

  std::vector<Interval> answers(keys.size());
  std::size_t place = 0;
  for (const hwy::K64V64& request : requests) {
    while (place < keys_.size() && keys_[place] < request.key) ++place;
    if (place < keys_.size() && keys_[place] == request.key) {
      answers[request.value] = answers_[place];
    }
  }
  return answers;
}

void PairTable::remember(const std::vector<std::uint64_t>& keys,
                         const std::vector<Interval>& answers) {
  std::size_t old = keys_.size();
  keys_.resize(old + keys.size());
  answers_.resize(keys_.size());
  for (std::size_t fresh = keys.size(); fresh > 0;) {
    const std::size_t place = old + fresh - 1;
    const bool take_old = old > 0 && keys_[old - 1] > keys[fresh - 1];
    keys_[place] = take_old ? keys_[--old] : keys[--fresh];
    answers_[place] = take_old ? answers_[old] : answers[fresh];
  }
}

std::vector<Interval> PairTable::solve_new(const std::vector<LabelPair>& pairs) {
  const Communicator& comm = run_.comm();
  double total = 0;
  for (const LabelPair pair : pairs) total += method_->cost(pair);
  const double fair_share =
      all_sum(comm, total) / static_cast<double>(all_sum(comm, thread_count()));
  const auto is_large = [&](LabelPair pair) { return method_->needs_everyone(pair, fair_share); };
  std::vector<LabelPair> large;
  std::ranges::copy_if(pairs, std::back_inserter(large), is_large);
  if (!any_rank(comm, !large.empty())) return share_out(pairs);

  std::vector<Interval> together;
  for (const LabelPair pair : all_join(comm, large)) {
    together.push_back(method_->solve_together(pair));
    if (comm.rank() == 0) keep({&pair, 1}, {&together.back(), 1});
    run_.checkpoint().save_if_due();
  }
  run_.label_pairs_solved += std::ssize(together);
  std::vector<LabelPair> small;
  std::ranges::remove_copy_if(pairs, std::back_inserter(small), is_large);
  const std::vector<Interval> shared = share_out(small);

  std::vector<Interval> answers;
  answers.reserve(pairs.size());
  std::size_t next_large = sum_before(comm, large.size());
  std::size_t next_small = 0;
  for (const LabelPair pair : pairs) {
    answers.push_back(is_large(pair) ? together[next_large++] : shared[next_small++]);
  }
  return answers;
}

std::vector<Interval> PairTable::share_out(const std::vector<LabelPair>& pairs) {
  const Communicator& comm = run_.comm();
  const std::size_t count = all_sum(comm, pairs.size());
  run_.label_pairs_solved += static_cast<std::int64_t>(count);
  if (count == 0) return {};
  if (comm.size() == 1) return solve_in_batches(pairs);

  double here = 0;
  for (const LabelPair pair : pairs) here += method_->cost(pair);
  const std::vector<double> costs = all_gather(comm, here);
  const double share = std::reduce(costs.begin(), costs.end()) / comm.size();
  double before = std::reduce(costs.begin(), costs.begin() + comm.rank());
  std::vector<int> solvers;
  solvers.reserve(pairs.size());
  for (const LabelPair pair : pairs) {
    const double cost = method_->cost(pair);
    solvers.push_back(std::min(static_cast<int>((before + cost / 2) / share), comm.size() - 1));
    before += cost;
  }
  const Route route(comm, solvers);

  // Ranks start at different places in their shares, or all would ask the same owners at once.
  std::vector<LabelPair> mine = route.forward(pairs);
  const std::ptrdiff_t lead = std::ssize(mine) * comm.rank() / comm.size();
  std::ranges::rotate(mine, mine.end() - lead);
  std::vector<Interval> answers = solve_in_batches(mine);
  std::ranges::rotate(answers, answers.begin() + lead);
  return route.backward(answers);
}

std::vector<Interval> PairTable::solve_in_batches(const std::vector<LabelPair>& pairs) {
  // About one block of the table. On one rank that is all of it, and fetching copies nothing.
  constexpr std::size_t kLeastBytes = std::size_t{16} << 20;
  const auto ranks = static_cast<std::size_t>(run_.comm().size());
  BatchLimits limits{
      .bytes = std::max(kLeastBytes, (total_of(row_bytes_) + total_of(column_bytes_)) / ranks)};
  if (!saved_as_.empty()) {  // Checkpoints are saved between batches.
    const double seconds = std::max(run_.checkpoint().interval(), 0.01);
    limits.cost = 1e9 * seconds * static_cast<double>(thread_count());
  }
  run_.label_pairs_here += std::ssize(pairs);
  std::vector<Interval> answers(pairs.size());
  for (std::size_t done = 0; any_rank(run_.comm(), done < pairs.size());) {
    const PairBatch batch =
        next_batch(std::span(pairs).subspan(done), *method_, row_bytes_, column_bytes_, limits);
    method_->with_classes(batch.rows, batch.columns, [&](PairMethod::Solve solve_pairs) {
      run_.share_tasks(batch.tasks.size(), [&](std::size_t task, std::size_t thread) {
        const Range range = batch.tasks[task];
        const std::span solved(&answers[done + range.begin], range.size());
        solve_pairs({&batch.places[range.begin], range.size()}, solved, thread);
        keep({&pairs[done + range.begin], range.size()}, solved);
      });
    });
    done += batch.places.size();
    run_.checkpoint().save_if_due();
  }
  return answers;
}

}  // namespace otdist
