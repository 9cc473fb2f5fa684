#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cost/feature_tiles.hpp"
#include "cost/tile.hpp"
#include "cost/tile_bounds.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// What a sweep does with the entries of label pairs that are only bounded so far.
enum class UnsolvedPairs : std::uint8_t {
  use_bounds,  ///< Shows them at their lower bounds.
  leave_out,
  /// Solves and shows each pair whose lower bound lets an exponent exceed −`label_depth`. Those
  /// left out then hold less than exp(−`label_depth`) of any row's or column's weight.
  solve_if_needed,
};

struct SweepSettings {
  double epsilon = 1;
  UnsolvedPairs unsolved = UnsolvedPairs::solve_if_needed;
  double label_depth = 0;
  /// The consumer adjusts the row potentials as it goes. Each row tile then starts with the column
  /// tile that looks best. Such a sweep leaves no use for later ones.
  bool rows_move = false;
};

/// Passes over a cost matrix: the one place where all n × m entries are looked at.
class Sweeper {
 public:
  Sweeper(CostMatrix matrix, Format format);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  ~Sweeper() = default;

  [[nodiscard]] const CostMatrix& matrix() const { return matrix_; }
  [[nodiscard]] FeatureTiles& features() const { return *features_; }
  [[nodiscard]] const TileBounds& bounds() const { return bounds_; }
  void set_format(Format format);
  /// Collective. From now on, tries to rule out each tile of a symmetric matrix by a few of its
  /// features, if it is wide and large enough to gain by that. At a small ε most rows keep their
  /// mass to themselves, and a small part of the distance to any other shows it.
  void screen_by_leading_features();

  /// Collective. Feeds `consumer` every entry of this rank's block once, but for tiles that a
  /// bound puts below its floor. `potentials` are on the sides of the block. Returns the number of
  /// label pairs that it solved.
  std::size_t sweep(const LineValues& potentials, const SweepSettings& settings,
                    TileConsumer& consumer, Run& run);

 private:
  CostMatrix matrix_;
  std::unique_ptr<FeatureTiles> features_;
  TileBounds bounds_;
  std::optional<CostMatrix> leading_;  ///< On the leading features, where they screen tiles.
  std::unique_ptr<FeatureTiles> screen_;
};

}  // namespace otdist
