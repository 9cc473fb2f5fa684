#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "core/interval.hpp"
#include "cost/thin_factors.hpp"
#include "data/rows.hpp"

namespace otdist {

enum class Side : std::uint8_t { row, column };

struct LabelPair {
  std::uint32_t row = 0;
  std::uint32_t column = 0;

  auto operator<=>(const LabelPair&) const = default;
};

/// Labels as points, from which a squared label distance costs one short loop:
/// min(|point − point'|² + extra + extra', cap).
struct LabelPoints {
  Rows points;
  std::vector<double> extras;
};

/// The distance W between the labels of a cost matrix's rows and those of its columns, as the
/// ground cost sees it. Where both sides are one dataset, the ground cost itself puts each label
/// at distance 0 from itself.
class LabelDistance {
 public:
  LabelDistance() = default;
  LabelDistance(const LabelDistance&) = delete;
  LabelDistance& operator=(const LabelDistance&) = delete;
  virtual ~LabelDistance() = default;

  /// Collective. The points of `labels`, which differ from rank to rank, in their order.
  virtual LabelPoints points(Side side, std::span<const std::uint32_t> labels) = 0;
  [[nodiscard]] virtual double cap() const = 0;
  /// Collective. For a second lower bound, if there are so many small classes that it may pay.
  virtual ThinFactors thin_factors(Side /*side*/, std::span<const std::uint32_t> /*labels*/) {
    return {};
  }

  /// Whether the points give W² itself. If not, they bound it from below and `solve` finds it.
  [[nodiscard]] virtual bool closed_form() const = 0;

  /// Collective. Bounds on W² for the `pairs` that this rank wants, in their order. Several ranks
  /// may want one pair; it is solved once, by whichever rank has room for it.
  virtual std::vector<Interval> solve(std::span<const LabelPair> pairs) = 0;

  /// This rank's share of the pairs that `solve` already has the answer to, from a checkpoint.
  [[nodiscard]] virtual std::vector<LabelPair> known_pairs() const { return {}; }
};

}  // namespace otdist
