#pragma once

#include <vector>

#include "cost/cost_matrix.hpp"

namespace otdist {

/// Upper bounds on the *gain* f_i + g_j − C_ij over a tile, by which sweeps skip tiles.
class TileBounds {
 public:
  explicit TileBounds(const CostMatrix& matrix);

  /// Starts a sweep at `potentials`, on the sides of the block. They must outlive the sweep.
  void start(const LineValues& potentials);
  /// Takes note that the potentials of a row tile changed during the sweep.
  void rows_moved(std::size_t row_tile);

  /// From what an earlier sweep found there, and how far the potentials have moved since.
  [[nodiscard]] double remembered(std::size_t row_tile, std::size_t column_tile) const;
  void remember(std::size_t row_tile, std::size_t column_tile, double gain);

  /// From where the points lie, leaving out the label cost. Stops refining once below `enough`.
  [[nodiscard]] double from_features(std::size_t row_tile, std::size_t column_tile,
                                     double enough) const;

  /// On the sides of the block: the feature cost across each point's tile. Infinite for wide rows.
  [[nodiscard]] LineValues tile_extents() const;

 private:
  /// Of one side's tiles. Empty for wide rows, where it would rule out nothing.
  struct Geometry {
    std::vector<double> centres;
    std::vector<double> radii;
    std::vector<double> offsets;  ///< From the tile's centre, one axis after another.
  };

  static Geometry geometry_of(const Block& block);

  const CostMatrix& matrix_;
  Geometry rows_;
  Geometry columns_;
  const LineValues* potentials_ = nullptr;
  LineValues previous_;
  LineValues tile_tops_;  ///< The largest potential in each tile.
  std::vector<double> gains_;
};

}  // namespace otdist
