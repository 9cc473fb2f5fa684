#include "data/cluster/dbscan.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "data/cluster/close_pairs.hpp"
#include "parallel/collectives.hpp"

// Every rank keeps a few numbers, but no features, for each row of the whole sample.
namespace otdist {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

/// Disjoint sets that threads may join at once. A set's root is its least member.
class Components {
 public:
  explicit Components(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t root(std::size_t item) {
    while (true) {
      const std::size_t above = parent(item).load(kRelaxed);
      const std::size_t next = parent(above).load(kRelaxed);
      if (next == above) return above;
      parent(item).store(next, kRelaxed);
      item = next;
    }
  }

  void join(std::size_t first, std::size_t second) {
    while ((first = root(first)) != (second = root(second))) {
      std::size_t later = std::max(first, second);
      if (parent(later).compare_exchange_strong(later, std::min(first, second), kRelaxed)) return;
    }
  }

  /// Collective. Leaves every rank with the sets that all their joins together give.
  void merge(const Communicator& comm) {
    std::vector<std::size_t> least(parents_.size());
    for (bool changed = comm.size() > 1; changed;) {
      for (std::size_t item = 0; item < least.size(); ++item) least[item] = root(item);
      all_reduce(comm, least, Reduce::min);
      changed = false;
      for (std::size_t item = 0; item < least.size(); ++item) {
        changed = changed || root(item) != least[item];
        join(item, least[item]);
      }
      changed = any_rank(comm, changed);
    }
  }

 private:
  std::atomic_ref<std::size_t> parent(std::size_t item) { return std::atomic_ref(parents_[item]); }

  std::vector<std::size_t> parents_;
};

/// Collective.
std::vector<bool> find_cores(const Communicator& comm, const ClosePairs& pairs, std::size_t rows,
                             std::size_t min_points) {
  std::vector<std::size_t> neighbours(rows);
  const auto count = [&](std::size_t row, std::size_t more) {
    const std::atomic_ref total(neighbours[row]);
    if (total.load(kRelaxed) < min_points) total.fetch_add(more, kRelaxed);
  };
  pairs.for_each([&](std::size_t row, std::span<const std::size_t> close) {
    count(row, close.size());
    for (const std::size_t other : close) count(other, 1);
  });
  all_reduce(comm, neighbours);
  std::vector<bool> core(rows);
  for (std::size_t row = 0; row < rows; ++row) core[row] = neighbours[row] + 1 >= min_points;
  return core;
}

void lower_to(std::size_t& shared, std::size_t value) {
  const std::atomic_ref least(shared);
  std::size_t seen = least.load(kRelaxed);
  while (value < seen && !least.compare_exchange_weak(seen, value, kRelaxed)) {
  }
}

}  // namespace

std::vector<std::int64_t> dbscan(const Sample& sample, const Density& density, Run& run) {
  const Communicator& comm = run.comm();
  const std::size_t rows = sample.total_rows;
  const ClosePairs pairs(sample, density.squared_radius, run);
  const std::vector<bool> core = find_cores(comm, pairs, rows, density.min_points);

  Components components(rows);
  std::vector<std::size_t> first_core(rows, rows);  // Among a border row's neighbours.
  pairs.for_each([&](std::size_t row, std::span<const std::size_t> close) {
    for (const std::size_t other : close) {
      if (core[row] && core[other]) {
        components.join(row, other);
      } else if (core[row]) {
        lower_to(first_core[other], row);
      } else if (core[other]) {
        lower_to(first_core[row], other);
      }
    }
  });
  components.merge(comm);
  all_reduce(comm, first_core, Reduce::min);

  std::vector<std::int64_t> ids(sample.rows.size());
  for (std::size_t row = sum_before(comm, ids.size()); std::int64_t& id : ids) {
    const std::size_t anchor = core[row] ? row : first_core[row];
    id = anchor == rows ? kNoise : static_cast<std::int64_t>(components.root(anchor));
    ++row;
  }
  return ids;
}

}  // namespace otdist
