#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/arithmetic.hpp"
#include "cost/cloud.hpp"
#include "cost/packed_rows.hpp"
#include "parallel/grid.hpp"

namespace otdist {

/// The points along one side of this rank's block of a cost matrix.
class Block {
 public:
  struct Tile {
    Range points;
    std::size_t id = 0;  ///< The same on every rank that holds the tile.
    std::vector<LabelRun> runs;
  };

  /// Collective. Joins the pieces of `cloud` over `sharers`, a row or column of the grid `all`.
  Block(const Cloud& cloud, const Communicator& all, const Communicator& sharers);

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() = default;

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  /// The centred rows in `format`. Only the latest format is kept.
  const PackedRows& packed(Format format);
  /// The points' squared distances from the centre of `other`. Only the latest are kept.
  const std::vector<double>& squared_distances_to(const Cloud& other);

  Cloud piece;
  Axis axis;
  Rows rows;
  std::vector<double> weights;
  std::vector<double> log_weights;
  std::vector<std::uint32_t> labels;
  std::vector<std::size_t> sample_rows;
  std::vector<double> squared_radii;  ///< From the cloud's centre.
  std::vector<Tile> tiles;
  std::vector<std::size_t> given_at;  ///< The points' offsets in a `GivenCost`, if there is one.

 private:
  std::unique_ptr<PackedRows> packed_;
  std::shared_ptr<const Cloud::Whole> measured_to_;
  std::vector<double> distances_;
};

/// The squared distance of each row from `point`.
std::vector<double> squared_distances(const Rows& rows, const std::vector<double>& point);

}  // namespace otdist
