#include "data/class_store.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include "parallel/collectives.hpp"
#include "parallel/route.hpp"

namespace otdist {

ClassRows group_rows(const Rows& rows, std::span<const double> weights,
                     std::span<const std::uint32_t> labels, std::size_t groups) {
  ClassRows grouped;
  grouped.starts.assign(groups + 1, 0);
  for (const std::uint32_t label : labels) {
    if (label < groups) ++grouped.starts[label + 1];
  }
  std::partial_sum(grouped.starts.begin(), grouped.starts.end(), grouped.starts.begin());

  std::vector<std::size_t> next = grouped.starts;
  std::vector<std::size_t> order(grouped.starts.back());
  grouped.weights.resize(order.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= groups) continue;
    const std::size_t place = next[labels[row]]++;
    order[place] = row;
    grouped.weights[place] = weights[row];
  }
  grouped.rows = rows.select(order);
  return grouped;
}

ClassRows rows_by_class(const Sample& sample) {
  std::vector<double> weights = sample.weights;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    weights[row] /= sample.classes.masses[sample.labels[row]];
  }
  return group_rows(sample.rows, weights, sample.labels, sample.classes.count());
}

ClassRows send_groups(const Communicator& comm, const ClassRows& here,
                      std::span<const int> destinations) {
  std::vector<std::size_t> rows;
  std::vector<int> ranks;
  std::vector<std::uint32_t> labels;
  std::vector<double> weights;
  for (std::uint32_t label = 0; label < here.groups(); ++label) {
    if (destinations[label] < 0) continue;
    for (std::size_t row = here.starts[label]; row < here.starts[label + 1]; ++row) {
      rows.push_back(row);
      ranks.push_back(destinations[label]);
      labels.push_back(label);
      weights.push_back(here.weights[row]);
    }
  }
  const Route route(comm, ranks);
  const Rows arrived = here.rows.select(rows).forward(route);
  weights = route.forward(weights);
  labels = route.forward(labels);
  return group_rows(arrived, weights, labels, here.groups());
}

std::vector<int> class_owners(const Classes& classes, int ranks) {
  std::vector<std::size_t> largest_first(classes.count());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::sort(largest_first, std::greater(),
                    [&](std::size_t label) { return std::pair(classes.sizes[label], label); });

  using Load = std::pair<std::size_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int rank = 0; rank < ranks; ++rank) loads.emplace(0, rank);
  std::vector<int> owners(classes.count());
  for (const std::size_t label : largest_first) {
    const auto [rows, rank] = loads.top();
    loads.pop();
    loads.emplace(rows + classes.sizes[label], rank);
    owners[label] = rank;
  }
  return owners;
}

ClassStore::ClassStore(Communicator comm, std::vector<int> owners, ClassRows held)
    : comm_(std::move(comm)),
      owners_(std::move(owners)),
      sizes_(owners_.size()),
      held_(std::move(held)) {
  for (std::size_t label = 0; label < sizes_.size(); ++label) {
    sizes_[label] = held_.group(label).size();
  }
  all_reduce(comm_, sizes_);
}

std::size_t ClassStore::bytes_of(std::size_t label) const {
  const std::size_t number = held_.rows.holds_doubles() ? sizeof(double) : sizeof(float);
  return sizes_[label] * held_.rows.width() * number;
}

ClassRows ClassStore::fetch(std::span<const std::uint32_t> labels) const {
  if (comm_.size() == 1) return fetch_at_once(labels);
  // An owner holds a copy for each rank that asks. Where many ask one owner, they take turns.
  constexpr std::size_t kLeastLimit = std::size_t{16} << 20;
  std::vector<std::size_t> asked(static_cast<std::size_t>(comm_.size()));
  std::size_t wanted = 0;
  for (const std::uint32_t label : labels) {
    asked[static_cast<std::size_t>(owners_[label])] += bytes_of(label);
    wanted += bytes_of(label);
  }
  all_reduce(comm_, asked);
  const std::size_t limit = std::max(kLeastLimit, all_max(comm_, wanted));
  const auto turns = static_cast<int>(divide_up(std::ranges::max(asked) + 1, limit + 1));

  ClassRows fetched;
  for (int turn = 0; turn < turns; ++turn) {
    const bool mine = comm_.rank() % turns == turn;
    ClassRows arrived = fetch_at_once(labels.first(mine ? labels.size() : 0));
    if (mine) fetched = std::move(arrived);
  }
  return fetched;
}

ClassRows ClassStore::fetch_at_once(std::span<const std::uint32_t> labels) const {
  ClassRows fetched;
  std::vector<int> owner_by_label;
  std::vector<int> owner_by_row;
  for (const std::uint32_t label : labels) {
    owner_by_label.push_back(owners_[label]);
    owner_by_row.insert(owner_by_row.end(), sizes_[label], owners_[label]);
    fetched.starts.push_back(owner_by_row.size());
  }

  // Both routes deliver in one order, so the rows of the labels that arrive are the replies.
  std::vector<std::size_t> rows;
  std::vector<double> weights;
  const std::vector<std::uint32_t> wanted(labels.begin(), labels.end());
  for (const std::uint32_t label : Route(comm_, owner_by_label).forward(wanted)) {
    for (std::size_t row = held_.starts[label]; row < held_.starts[label + 1]; ++row) {
      rows.push_back(row);
      weights.push_back(held_.weights[row]);
    }
  }
  const Route route(comm_, owner_by_row);
  fetched.rows = held_.rows.select(rows).backward(route);
  fetched.weights = route.backward(weights);
  return fetched;
}

ClassStore store_one_row_each(const Communicator& comm, const std::vector<int>& owners,
                              Rows owned) {
  ClassRows held;
  held.weights.assign(owned.size(), 1);
  held.rows = std::move(owned);
  for (const int owner : owners) {
    held.starts.push_back(held.starts.back() + (owner == comm.rank() ? 1 : 0));
  }
  return {comm, owners, std::move(held)};
}

}  // namespace otdist
