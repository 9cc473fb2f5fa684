#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "cost/cost_matrix.hpp"
#include "cost/tile.hpp"
#include "solver/pick_lists.hpp"
#include "solver/vectors.hpp"

namespace otdist {

/// A threshold that every entry passes, but for those that a sweep leaves out.
inline constexpr double kNoFloor = -1e25;

/// The noise is Exp(1) up to the knee, and stretched beyond it. That gives a chance to faint links
/// between clusters, on which the potentials depend far more than their mass suggests.
inline constexpr double kNoiseKnee = 5;
inline constexpr double kNoiseStretch = 4;

/// −log of the chance that the noise lifts an exponent by more than `deficit`.
inline double rarity_of(double deficit) {
  return std::clamp(std::min(deficit, kNoiseKnee + (deficit - kNoiseKnee) / kNoiseStretch), 0.0,
                    10.0);
}

struct Sampling {
  std::size_t picks = 0;  ///< For each row and each column.
  /// On the sides of the block: entries with a smaller log share of a line are not its picks.
  LineValues floors;
  /// Entries whose exponents are below −`depth` may be missing from the sums.
  double depth = 0;
  std::uint64_t seed = 0;
};

/// Sums a plan by row and by column, and draws a priority sample from each: an entry's key is its
/// exponent plus noise. Entries above a line's threshold are thus always picked, and
/// the others with a chance in proportion to their mass.
class Sampler final : public TileConsumer {
 public:
  Sampler(const CostMatrix& matrix, const Sampling& sampling);

  [[nodiscard]] double floor(std::size_t row_tile, std::size_t column_tile) const override;
  void take(const AnyTile& tile, std::size_t thread) override;

  /// Trims every line to its target, once the sweep is over.
  void finish();

  PickLists rows;
  PickLists columns;
  LineValues masses;  ///< On the sides of the block.
  Vector moments;     ///< For each row, Σ mass · exponent.

 private:
  struct TileState {
    std::mutex mutex;
    std::atomic<float> lowest_threshold;
    double top_log_weight = 0;
  };

  template <class Real>
  void scan(const Tile<Real>& tile);

  const CostMatrix& matrix_;
  double depth_;
  std::uint64_t seed_;
  std::vector<TileState> row_tiles_;
  std::vector<TileState> column_tiles_;
};

}  // namespace otdist
