#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/function_ref.hpp"
#include "data/cluster/screen.hpp"
#include "data/sample.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Finds the pairs of a sample's rows that lie within a radius. The ranks' rows travel round a
/// ring, so a rank holds its own and one visitor's, and tiles too far apart are skipped.
class ClosePairs {
 public:
  /// Called with a row and some of its neighbours, all by their place among all ranks' rows.
  using Visit = FunctionRef<void(std::size_t, std::span<const std::size_t>)>;

  /// Collective.
  ClosePairs(const Sample& sample, double squared_radius, Run& run);

  /// Collective. Each unordered pair of different rows is visited once, on some thread of one rank.
  void for_each(Visit visit) const;

 private:
  /// One rank's rows, ordered so that each tile's are close together.
  struct Block {
    Block(const Rows& rows, std::vector<std::size_t> row_places, const Frame& frame);

    /// A lower bound on the squared distance between the rows of two tiles.
    [[nodiscard]] double squared_gap(std::size_t tile, const Block& other,
                                     std::size_t other_tile) const;

    ScreenedRows screened;
    std::vector<std::size_t> places;
    std::vector<double> lows;  ///< The corners of each tile's bounding box.
    std::vector<double> highs;
  };

  static Block own_block(const Communicator& comm, const Rows& rows, const Frame& frame);
  void search(const Block& other, FunctionRef<bool(std::size_t, std::size_t)> takes_tiles,
              Visit visit) const;
  void search_tile(const ScreenTile& tile, Range rows, const Block& other, Visit visit) const;

  Run& run_;
  double squared_radius_;
  Frame frame_;
  Block own_;
};

}  // namespace otdist
