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
                     std::span<const double> log_weights, std::span<const double> weights)
    : lines_(floors.size()),
      log_weights_(log_weights.begin(), log_weights.end()),
      thresholds_(floors.begin(), floors.end()) {
  const std::size_t length = log_weights.size();
  std::size_t total = 0;
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    const double partners = weights.empty() ? 0 : weights[line] * static_cast<double>(length);
    const std::size_t wanted = std::max(target, static_cast<std::size_t>(3 * partners));
    // An odd size keeps the lines' ends out of each other's cache sets.
    lines_[line] = {total, 0, static_cast<std::uint32_t>(std::min(2 * wanted, length) + 1)};
    total += lines_[line].capacity;
  }
  picks_.resize(total);
}

void PickLists::trim(std::size_t line) {
  const std::size_t count = lines_[line].count;
  const std::size_t target = lines_[line].capacity / 2;
  const bool holds_all = lines_[line].capacity > log_weights_.size();
  if (holds_all || count <= target + target / 4) return;
  Pick* picks = &picks_[lines_[line].first];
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
  const float cut = cut_for(priorities, target, low, high);
  std::uint32_t kept = 0;
  for (std::size_t k = 0; k < count; ++k) {
    picks[kept] = picks[k];
    kept += priorities[k] > cut ? 1 : 0;
  }
  lines_[line].count = kept;
  thresholds_[line] = cut;
}

}  // namespace otdist
