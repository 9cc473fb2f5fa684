#include "labels/pair_batch.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// The distinct labels on one side of a batch.
class BatchSide {
 public:
  explicit BatchSide(const std::vector<std::size_t>& bytes)
      : bytes_(bytes), places_(bytes.size(), kAbsent) {}

  [[nodiscard]] const std::vector<std::uint32_t>& labels() const { return labels_; }
  [[nodiscard]] std::size_t extra_bytes(std::uint32_t label) const {
    return places_[label] == kAbsent ? bytes_[label] : 0;
  }

  std::uint32_t place_of(std::uint32_t label) {
    if (places_[label] == kAbsent) {
      places_[label] = static_cast<std::uint32_t>(labels_.size());
      labels_.push_back(label);
    }
    return places_[label];
  }

 private:
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();

  const std::vector<std::size_t>& bytes_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> labels_;
};

/// Runs of neighbouring pairs, the dearest first, small enough that all threads end together.
std::vector<Range> cut_into_tasks(std::span<const LabelPair> pairs, const PairMethod& method) {
  constexpr double kShortestTask = 5e4;
  constexpr double kLongestTask = 5e6;
  double total = 0;
  for (const LabelPair pair : pairs) total += method.cost(pair);
  const double goal =
      std::clamp(total / static_cast<double>(16 * thread_count()), kShortestTask, kLongestTask);

  std::vector<std::pair<double, Range>> tasks;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const double cost = method.cost(pairs[k]);
    if (tasks.empty() || tasks.back().first + cost > goal) tasks.emplace_back(0, Range{k, k});
    tasks.back().first += cost;
    ++tasks.back().second.end;
  }
  std::ranges::sort(tasks, {}, [&](const auto& task) {
    return std::pair(-std::max(task.first, goal), task.second.begin);
  });
  std::vector<Range> ranges(tasks.size());
  std::ranges::transform(tasks, ranges.begin(), [](const auto& task) { return task.second; });
  return ranges;
}

}  // namespace

PairBatch next_batch(std::span<const LabelPair> pairs, const PairMethod& method,
                     const std::vector<std::size_t>& row_bytes,
                     const std::vector<std::size_t>& column_bytes, BatchLimits limits) {
  BatchSide rows(row_bytes);
  BatchSide columns(column_bytes);
  std::vector<LabelPair> places;
  std::size_t bytes = 0;
  double cost = 0;
  for (const LabelPair pair : pairs) {
    const std::size_t extra = rows.extra_bytes(pair.row) + columns.extra_bytes(pair.column);
    const bool full = (extra > 0 && bytes + extra > limits.bytes) || cost > limits.cost;
    if (full && places.size() >= thread_count()) break;
    cost += method.cost(pair);
    bytes += extra;
    places.push_back({rows.place_of(pair.row), columns.place_of(pair.column)});
  }
  std::vector<Range> tasks = cut_into_tasks(pairs.first(places.size()), method);
  return {rows.labels(), columns.labels(), std::move(places), std::move(tasks)};
}

}  // namespace otdist
