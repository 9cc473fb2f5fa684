#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/random.hpp"
#include "data/cluster/dbscan.hpp"
#include "data/cluster/draw_rows.hpp"
#include "data/cluster/screen.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"

namespace otdist {
namespace {

constexpr std::uint64_t kProbeStream = 0x64627363616e;
constexpr std::size_t kProbes = 512;
constexpr std::size_t kProbesPerTask = 64;
/// With a large minimum there are fewer probes, to keep about this many distances a rank.
constexpr std::size_t kKeptDistances = std::size_t{1} << 18;
constexpr double kCoreShare = 0.9;

/// For each probe in turn, its `count` least squared distances to `rows`, padded with infinity.
std::vector<double> least_distances(const ScreenedRows& probes, const ScreenedRows& rows,
                                    std::size_t count, const Run& run) {
  std::vector<double> least(probes.size() * count, kInfinity);
  const std::size_t tasks = divide_up(probes.size(), kProbesPerTask);
  run.share_tasks(tasks, [&](std::size_t task, std::size_t) {
    const Range range = even_share(probes.size(), task, tasks);
    ScreenTile tile;
    std::vector<std::size_t> closer;
    for (std::size_t block = 0; block < tile_count(rows.size()); ++block) {
      tile.compute(probes, range, rows, tile_range(rows.size(), block));
      for (std::size_t probe = range.begin; probe < range.end; ++probe) {
        const std::span heap(&least[probe * count], count);
        tile.columns_within(probe, heap.front(), closer);
        for (const std::size_t row : closer) {
          const double distance = tile.exact(probe, row);
          if (distance >= heap.front()) continue;
          std::ranges::pop_heap(heap);
          heap.back() = distance;
          std::ranges::push_heap(heap);
        }
      }
    }
  });
  return least;
}

double value_of_rank(std::vector<double>& values, std::size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

/// Collective.
double default_squared_radius(const Sample& sample, std::size_t min_points, std::uint64_t seed,
                              const Run& run) {
  const Communicator& comm = run.comm();
  const std::size_t wanted = std::clamp(kKeptDistances / min_points, std::size_t{10}, kProbes);
  const Rows probes = draw_rows(comm, sample, std::vector(sample.rows.size(), 1.0), wanted,
                                hash_pair(seed, kProbeStream));
  const Frame frame = Frame::around(comm, sample.mean, {&sample.rows});
  const std::vector<double> least =
      join(comm, least_distances({probes, frame}, {sample.rows, frame}, min_points, run));
  double radius = 0;
  if (comm.rank() == 0) {
    std::vector<double> core_radii;
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
      std::vector<double> distances;
      for (std::size_t k = probe * min_points; k < least.size(); k += probes.size() * min_points) {
        distances.insert(distances.end(), &least[k], &least[k] + min_points);
      }
      core_radii.push_back(value_of_rank(distances, min_points - 1));
    }
    radius = value_of_rank(
        core_radii, static_cast<std::size_t>(kCoreShare * static_cast<double>(probes.size())));
  }
  broadcast(comm, radius);
  return radius;
}

}  // namespace

Density choose_density(const Sample& sample, const Dbscan& options, std::uint64_t seed, Run& run) {
  const std::size_t rows = sample.total_rows;
  const auto log_rows = static_cast<std::size_t>(std::bit_width(rows)) - 1;
  const std::size_t min_points = options.min_points
                                     ? static_cast<std::size_t>(*options.min_points)
                                     : std::min(rows, std::max(log_rows, std::size_t{2}));
  if (min_points > rows) {
    throw InputError(fmt::format(
        "DBSCAN's minimum of {} is more than the {} rows; lower MIN in --cluster dbscan:RADIUS,MIN",
        min_points, rows));
  }
  return {options.radius ? square(*options.radius)
                         : default_squared_radius(sample, min_points, seed, run),
          min_points};
}

}  // namespace otdist
