#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/arithmetic.hpp"
#include "data/sample.hpp"

namespace otdist {

/// Tiles have a multiple of this many rows, but for each rank's last.
inline constexpr std::size_t kTileStep = 32;
inline constexpr std::size_t kMostTileRows = 256;

/// This rank's piece of a weighted point set, as the solvers want it: in spatial order, cut into
/// tiles that are dealt round the ranks. Dealing keeps ranks even when bounds rule tiles out.
struct Cloud {
  /// What all pieces and all coarser versions share.
  struct Whole {
    std::vector<double> centre;
    double variance = 0;
    std::size_t tile_rows = 0;
    /// The caller's label for each of the cloud's. Empty if there are none.
    std::vector<std::uint32_t> label_ids;
  };

  Rows rows;
  std::vector<double> weights;
  std::vector<std::uint32_t> labels;  ///< Ascending; all 0 if there are none.
  /// Each point's place among all ranks' rows of the sample, in rank order.
  std::vector<std::size_t> sample_rows;
  std::size_t total = 0;
  bool has_every_label = true;
  std::shared_ptr<const Whole> whole;

  [[nodiscard]] std::size_t size() const { return rows.size(); }
};

/// Consecutive points with one label.
struct LabelRun {
  Range points;
  std::uint32_t label = 0;
};

std::vector<LabelRun> label_runs(const std::vector<std::uint32_t>& labels, Range points);

/// Collective. `labels` is empty where `label_count` is 0, and otherwise has one per row.
Cloud make_cloud(const Communicator& comm, const Sample& sample,
                 const std::vector<std::uint32_t>& labels = {}, std::size_t label_count = 0);

/// Collective. Without the spatial order, for work that skips no tiles.
Cloud unordered_cloud(const Communicator& comm, const Sample& sample);

/// Collective. About one point in `stride`, each carrying its neighbours' weight. Every class
/// keeps its exact mass unless classes are down to a point or two each.
Cloud coarsen(const Communicator& comm, const Cloud& cloud, std::size_t stride);

}  // namespace otdist
