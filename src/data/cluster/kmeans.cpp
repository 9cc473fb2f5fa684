#include "data/cluster/kmeans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/cluster/kmeans_seeds.hpp"
#include "data/cluster/screen.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

constexpr std::size_t kMostIterations = 300;
/// The iterations end once no more than one row in this many changes cluster.
constexpr std::size_t kRowsPerMove = 1'000;
constexpr std::int64_t kUnassigned = -1;

/// Collective. Whole numbers up to 2^20. The weights' last digits depend on the order in which
/// they were summed to scale them, and these do not.
std::vector<double> whole_weights(const Communicator& comm, std::vector<double> weights) {
  const double largest = all_max(comm, weights.empty() ? 0 : std::ranges::max(weights));
  for (double& weight : weights) weight = std::max(1.0, std::round(weight / largest * 0x1p20));
  return weights;
}

/// The clusters' sums in fixed point. Being exact, they are the same in any order, and only rows
/// that change cluster need be added or taken out.
class ClusterSums {
 public:
  /// Collective. `frame` must not depend on the ranks either.
  ClusterSums(const Communicator& comm, const Rows& rows, std::span<const double> weights,
              Frame frame, std::size_t clusters)
      : comm_(comm),
        rows_(rows),
        weights_(weights),
        frame_(std::move(frame)),
        steps_(0x1p42 / static_cast<double>(all_sum(comm, rows.size()))),
        sums_(clusters * rows.width()),
        masses_(clusters) {}

  /// Collective. Returns how many rows moved on all ranks.
  std::size_t move(const std::vector<std::int64_t>& from, const std::vector<std::int64_t>& to) {
    std::vector<std::size_t> moved;
    for (std::size_t row = 0; row < from.size(); ++row) {
      if (from[row] != to[row]) moved.push_back(row);
    }
    const std::size_t grain = moved.size() < row_grain(rows_) ? masses_.size() : 1;
    parallel_ranges(masses_.size(), grain, [&](Range clusters, std::size_t) {
      std::vector<double> placed(rows_.width());
      for (const std::size_t row : moved) {
        for (const auto& [id, sign] : {std::pair(from[row], -1.0), std::pair(to[row], 1.0)}) {
          const auto cluster = static_cast<std::size_t>(id);
          if (id == kUnassigned || cluster < clusters.begin || cluster >= clusters.end) continue;
          add(row, sign * weights_[row], cluster, placed);
        }
      }
    });
    return all_sum(comm_, moved.size());
  }

  /// Collective. Leaves the centre of an empty cluster where it is.
  void write_means(std::vector<double>& centres) const {
    std::vector<std::int64_t> sums = sums_;
    std::vector<std::int64_t> masses = masses_;
    all_reduce(comm_, sums);
    all_reduce(comm_, masses);
    const std::size_t width = rows_.width();
    for (std::size_t cluster = 0; cluster < masses.size(); ++cluster) {
      if (masses[cluster] == 0) continue;
      const double scale = frame_.unit / (steps_ * static_cast<double>(masses[cluster]));
      for (std::size_t k = 0; k < width; ++k) {
        const std::size_t place = cluster * width + k;
        centres[place] = frame_.centre[k] + scale * static_cast<double>(sums[place]);
      }
    }
  }

 private:
  void add(std::size_t row, double weight, std::size_t cluster, std::vector<double>& placed) {
    rows_.centred(row, frame_.centre.data(), weight * steps_ / frame_.unit, placed.data());
    std::int64_t* sum = &sums_[cluster * placed.size()];
    for (const double value : placed) *sum++ += static_cast<std::int64_t>(value);
    masses_[cluster] += static_cast<std::int64_t>(weight);
  }

  const Communicator& comm_;
  const Rows& rows_;
  std::span<const double> weights_;
  Frame frame_;
  double steps_;  ///< Per unit of the frame, so that no sum passes 2^62.
  std::vector<std::int64_t> sums_;
  std::vector<std::int64_t> masses_;
};

/// Of equally near centres, the first.
std::size_t nearest_centre(const ScreenTile& tile, std::size_t row,
                           std::vector<std::size_t>& rivals) {
  std::size_t nearest = tile.likely_nearest(row);
  tile.columns_within(row, tile.upper(row, nearest), rivals);
  if (rivals.size() == 1) return nearest;
  double least = kInfinity;
  for (const std::size_t centre : rivals) {
    const double distance = tile.exact(row, centre);
    if (distance < least) std::tie(least, nearest) = std::pair(distance, centre);
  }
  return nearest;
}

void assign(const ScreenedRows& rows, const ScreenedRows& centres, std::vector<ScreenTile>& tiles,
            std::vector<std::int64_t>& ids) {
  parallel_for(tile_count(rows.size()), [&](std::size_t task, std::size_t thread) {
    const Range range = tile_range(rows.size(), task);
    tiles[thread].compute(rows, range, centres, {0, centres.size()});
    std::vector<std::size_t> rivals;
    for (std::size_t row = range.begin; row < range.end; ++row) {
      ids[row] = static_cast<std::int64_t>(nearest_centre(tiles[thread], row, rivals));
    }
  });
}

}  // namespace

std::vector<std::int64_t> kmeans(const Sample& sample, std::size_t clusters, std::uint64_t seed,
                                 Run& run) {
  if (clusters > sample.total_rows) {
    throw InputError(fmt::format(
        "k-means cannot make {0} classes of {1} rows; use --cluster kmeans:{1} or fewer", clusters,
        sample.total_rows));
  }
  const Communicator& comm = run.comm();
  const Rows& rows = sample.rows;
  const std::vector<double> weights = whole_weights(comm, sample.weights);
  const Frame frame = Frame::around(comm, sample.mean, {&rows});
  const ScreenedRows screened(rows, frame);
  std::vector<double> centres = kmeans_seeds(sample, weights, screened, frame, clusters, seed, run);

  const std::vector<double> first_seed(centres.data(), centres.data() + rows.width());
  ClusterSums sums(comm, rows, weights, Frame::around(comm, first_seed, {&rows}), clusters);
  const Rows centre_rows(Features::view(centres.data(), clusters, rows.width()));
  std::vector<ScreenTile> tiles(thread_count());
  std::vector<std::int64_t> ids(rows.size(), kUnassigned);
  std::vector<std::int64_t> next(rows.size());
  for (std::size_t iteration = 0; iteration < kMostIterations; ++iteration) {
    run.stop_if_requested();
    run.report(static_cast<double>(kMostIterations + iteration) / (2 * kMostIterations));
    assign(screened, {centre_rows, frame}, tiles, next);
    const std::size_t moved = sums.move(ids, next);
    ids.swap(next);
    if (moved <= sample.total_rows / kRowsPerMove) break;
    sums.write_means(centres);
  }
  return ids;
}

}  // namespace otdist
