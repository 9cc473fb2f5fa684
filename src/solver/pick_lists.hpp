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

  /// Lines aim for `target` picks, and a line so heavy that it needs more partners than that, by
  /// its entry in `weights` if there are any, for three times those. An entry's priority is its key
  /// plus `log_weights[other]`.
  PickLists(std::span<const double> floors, std::size_t target, std::span<const double> log_weights,
            std::span<const double> weights = {});

  [[nodiscard]] float threshold(std::size_t line) const { return thresholds_[line]; }
  [[nodiscard]] bool admits(std::size_t line, float key, std::size_t other) const {
    return key + log_weights_[other] > thresholds_[line];
  }

  void offer(std::size_t line, const Pick& pick) {
    Line& state = lines_[line];
    picks_[state.first + state.count] = pick;
    state.count += admits(line, pick.key, pick.other) ? 1 : 0;
    if (state.count == state.capacity) trim(line);
  }

  /// Raises the threshold of an overfull line until it holds about its target.
  void trim(std::size_t line);

  [[nodiscard]] std::span<const Pick> picks(std::size_t line) const {
    return {picks_.data() + lines_[line].first, lines_[line].count};
  }

 private:
  struct Line {
    std::size_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t capacity = 0;  ///< Twice the target and one, or more than the line's length.
  };

  std::vector<Line> lines_;
  std::vector<float> log_weights_;
  std::vector<float> thresholds_;

  Buffer<Pick> picks_;
};

}  // namespace otdist
