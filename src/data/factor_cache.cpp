#include "data/factor_cache.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

#include "core/random.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

std::size_t hash_of_row(const Sample& sample, std::size_t row) {
  const std::size_t features = sample.rows.visit(row, [&](const auto* x) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(x), sample.rows.width() * sizeof(*x)});
  });
  const std::uint32_t label = sample.labels.empty() ? 0 : sample.labels[row];
  return hash_pair(features, hash_pair(label, std::bit_cast<std::uint64_t>(sample.weights[row])));
}

/// Collective.
std::size_t key_of(const Communicator& comm, const Sample& sample, double relative_slack) {
  std::vector<std::size_t> sums(thread_count());
  parallel_ranges(sample.rows.size(), row_grain(sample.rows), [&](Range range, std::size_t part) {
    std::size_t sum = 0;
    for (std::size_t row = range.begin; row < range.end; ++row) sum += hash_of_row(sample, row);
    sums[part] = sum;
  });
  const std::size_t rows = total_of(all_gather(comm, total_of(sums)));
  return hash_pair(hash_pair(rows, sample.rows.width()),
                   std::bit_cast<std::uint64_t>(relative_slack));
}

/// Collective. Each factor was given room for a full rank.
double bytes_of(const Communicator& comm, const ClassRows& held) {
  std::size_t factors = 0;
  for (std::size_t label = 0; label < held.groups(); ++label) {
    factors += held.group(label).size() > 0 ? 1 : 0;
  }
  return all_max(comm, static_cast<double>(factors * square(held.rows.width()) * sizeof(double)));
}

}  // namespace

CompressedClasses FactorCache::find_or_make(const Communicator& comm, const Sample& sample,
                                            double relative_slack,
                                            FunctionRef<CompressedClasses()> make) {
  const std::size_t key = key_of(comm, sample, relative_slack);
  const auto find = [&] { return std::ranges::find(entries_, key, &Entry::key); };
  std::unique_lock lock(mutex_);
  if (const auto entry = find(); entry != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, entry);
    return entry->classes;
  }
  lock.unlock();
  CompressedClasses made = make();
  const double bytes = bytes_of(comm, made.factors.held());
  lock.lock();
  if (bytes > capacity_ || find() != entries_.end()) return made;
  made.solved = std::make_shared<SolvedPairs>();
  entries_.push_front({key, bytes, made});
  for (bytes_ += bytes; bytes_ > capacity_; entries_.pop_back()) bytes_ -= entries_.back().bytes;
  return made;
}

}  // namespace otdist
