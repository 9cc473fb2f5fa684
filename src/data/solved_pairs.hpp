#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/interval.hpp"

namespace otdist {

/// The bounds on W² that this rank has found between two classes of one dataset. Threads may share
/// it.
class SolvedPairs {
 public:
  using Key = std::pair<std::uint32_t, std::uint32_t>;

  [[nodiscard]] std::optional<Interval> find(Key key) {
    const std::scoped_lock lock(mutex_);
    const auto entry = bounds_.find(key);
    return entry == bounds_.end() ? std::nullopt : std::optional(entry->second);
  }

  void keep(Key key, Interval squared) {
    const std::scoped_lock lock(mutex_);
    bounds_[key] = squared;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Interval> bounds_;
};

}  // namespace otdist
