#include "solver/pick_lists.hpp"

#include <algorithm>
#include <limits>

namespace otdist {
namespace {

/// A value that about `target` of the priorities exceed. Bisecting with vectorised counts is many
/// times quicker than selecting, and exactness gains nothing here.
float cut_for(std::span<const float> priorities, std::size_t target, float low, float high) {
  for (int step = 0; step < 64; ++step) {
    const float middle = low + (high - low) * 0.4F;
    std::uint32_t above = 0;
    for (const float priority : priorities) above += priority > middle ? 1 : 0;
    if (above > target + target / 8) {
      low = middle;
    } else if (above < target - target / 8) {
      high = middle;
    } else {
      return middle;
    }
  }
  return high;
}

}  // namespace

PickLists::PickLists(std::span<const double> floors, std::size_t target,
                     std::span<const double> log_weights)
    : target_(target),
      // An odd size keeps the lines' ends out of each other's cache sets.
      capacity_(std::min(2 * target, log_weights.size()) + 1),
      log_weights_(log_weights.begin(), log_weights.end()),
      thresholds_(floors.begin(), floors.end()),
      counts_(floors.size()),
      picks_(floors.size() * capacity_) {}

void PickLists::trim(std::size_t line) {
  const std::size_t count = counts_[line];
  if (count <= target_ + target_ / 4) return;
  Pick* picks = &picks_[line * capacity_];
  thread_local std::vector<float> priorities;
  priorities.resize(count);
  float low = std::numeric_limits<float>::max();
  float high = -low;
  for (std::size_t k = 0; k < count; ++k) {
    const float priority = picks[k].key + log_weights_[picks[k].other];
    priorities[k] = priority;
    low = std::min(low, priority);
    high = std::max(high, priority);
  }
  const float cut = cut_for(priorities, target_, low, high);
  std::uint32_t kept = 0;
  for (std::size_t k = 0; k < count; ++k) {
    picks[kept] = picks[k];
    kept += priorities[k] > cut ? 1 : 0;
  }
  counts_[line] = kept;
  thresholds_[line] = cut;
}

}  // namespace otdist
