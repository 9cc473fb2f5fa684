#include "data/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/sorted.hpp"
#include "data/cluster/dbscan.hpp"
#include "data/cluster/kmeans.hpp"
#include "parallel/collectives.hpp"

namespace otdist {
namespace {

/// Collective. One class for each id in use, in the ids' order.
void set_classes(const Communicator& comm, Sample& sample, const std::vector<std::int64_t>& ids) {
  std::vector<std::int64_t> used = ids;
  sort_unique(used);
  used = all_join(comm, used);
  sort_unique(used);
  sample.labels.resize(ids.size());
  std::ranges::transform(ids, sample.labels.begin(), [&](std::int64_t id) {
    return static_cast<std::uint32_t>(place_in(used, id));
  });
  sample.classes = {};
  for (std::int64_t name = used.front() == kNoise ? kNoise : 0;
       sample.classes.count() < used.size(); ++name) {
    sample.classes.names.push_back(std::to_string(name));
  }
  measure_sample(comm, sample);
}

std::string by_kmeans(Sample& sample, const KMeans& options, std::uint64_t seed, Run& run) {
  set_classes(run.comm(), sample,
              kmeans(sample, static_cast<std::size_t>(options.clusters), seed, run));
  const auto [smallest, largest] = std::ranges::minmax(sample.classes.sizes);
  return fmt::format("k-means made {} classes, of {} to {} rows.", sample.classes.count(), smallest,
                     largest);
}

std::string by_dbscan(Sample& sample, const Dbscan& options, std::uint64_t seed, Run& run) {
  const Density density = choose_density(sample, options, seed, run);
  set_classes(run.comm(), sample, dbscan(sample, density, run));
  const bool noisy = sample.classes.names[0] == std::to_string(kNoise);
  return fmt::format("DBSCAN at radius {:.6g} and minimum {} found clusters: {}; noise rows: {}.",
                     std::sqrt(density.squared_radius), density.min_points,
                     sample.classes.count() - (noisy ? 1 : 0), noisy ? sample.classes.sizes[0] : 0);
}

}  // namespace

std::string cluster(Sample& sample, const Clustering& method, std::uint64_t seed, Run& run) {
  const Run::Phase phase(run, "cluster");
  if (const auto* options = std::get_if<KMeans>(&method)) {
    return by_kmeans(sample, *options, seed, run);
  }
  return by_dbscan(sample, std::get<Dbscan>(method), seed, run);
}

}  // namespace otdist
