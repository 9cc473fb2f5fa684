#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.hpp"

namespace otdist {

/// For each line of a block (each row, or each column), its entries of highest priority so far.
/// A line holds every entry whose priority is above its threshold, which rises as the line fills.
class PickLists {
 public:
  struct Pick {
    double exponent;
    float key;
    std::uint32_t other;  ///< The entry's place along the line.
  };

  /// Lines aim for `target` picks. An entry's priority is its key plus `log_weights[other]`.
  PickLists(std::span<const double> floors, std::size_t target,
            std::span<const double> log_weights);

  [[nodiscard]] float threshold(std::size_t line) const { return thresholds_[line]; }
  [[nodiscard]] bool admits(std::size_t line, float key, std::size_t other) const {
    return key + log_weights_[other] > thresholds_[line];
  }

  void offer(std::size_t line, const Pick& pick) {
    picks_[line * capacity_ + counts_[line]] = pick;
    counts_[line] += admits(line, pick.key, pick.other) ? 1 : 0;
    if (counts_[line] == capacity_) trim(line);
  }

  /// Raises the threshold of an overfull line until it holds about its target.
  void trim(std::size_t line);

  [[nodiscard]] std::span<const Pick> picks(std::size_t line) const {
    return {picks_.data() + line * capacity_, counts_[line]};
  }

 private:
  std::size_t target_;
  std::size_t capacity_;
  std::vector<float> log_weights_;
  std::vector<float> thresholds_;
  std::vector<std::uint32_t> counts_;
  Buffer<Pick> picks_;
};

}  // namespace otdist
