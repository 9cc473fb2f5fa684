#include "cost/cloud.hpp"

#include <algorithm>

#include "core/sorted.hpp"
#include "cost/spatial_order.hpp"
#include "parallel/ranking.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// No sum notices a weight this small, and products of smaller ones would underflow.
constexpr double kLeastWeight = 1e-80;

/// Wide rows want large tiles, whose products reuse what they load; narrow ones want small tiles,
/// whose bounds are tight. Either way every thread should get several.
std::size_t choose_tile_rows(const Communicator& comm, const Sample& sample) {
  const std::size_t workers = all_sum(comm, thread_count());
  const std::size_t largest = sample.rows.width() > 16 ? kMostTileRows : kMostTileRows / 2;
  return std::min(largest, round_up(divide_up(sample.total_rows, 4 * workers), kTileStep));
}

/// Collective.
Cloud deal(const Communicator& comm, const Sample& sample, const SpatialOrder& order,
           const std::vector<std::uint32_t>& labels) {
  const std::vector<std::size_t> ids = inverse(order.class_positions);
  const auto whole = std::make_shared<const Cloud::Whole>(Cloud::Whole{
      sample.mean, sample.variance, choose_tile_rows(comm, sample), {ids.begin(), ids.end()}});
  const auto ranks = static_cast<std::size_t>(comm.size());
  const std::size_t tile = whole->tile_rows;

  struct Point {
    std::size_t place;
    std::size_t sample_row;
    std::size_t label;
    double weight;
  };
  std::vector<Point> points;
  std::vector<int> owners;
  const std::size_t first = sum_before(comm, sample.rows.size());
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    const std::size_t position = order.row_positions[row];
    owners.push_back(static_cast<int>(position / tile % ranks));
    points.push_back({position / tile / ranks * tile + position % tile, first + row,
                      labels.empty() ? 0 : order.class_positions[labels[row]],
                      sample.weights[row]});
  }
  const Route route(comm, owners);
  points = route.forward(points);

  std::vector<std::size_t> arrivals(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) arrivals[points[k].place] = k;
  Cloud cloud{.rows = sample.rows.forward(route).select(arrivals),
              .total = sample.total_rows,
              .whole = whole};
  for (const std::size_t arrival : arrivals) {
    cloud.weights.push_back(std::max(points[arrival].weight, kLeastWeight));
    cloud.labels.push_back(static_cast<std::uint32_t>(points[arrival].label));
    cloud.sample_rows.push_back(points[arrival].sample_row);
  }
  return cloud;
}

}  // namespace

std::vector<LabelRun> label_runs(const std::vector<std::uint32_t>& labels, Range points) {
  std::vector<LabelRun> runs;
  for (std::size_t row = points.begin; row < points.end; ++row) {
    if (runs.empty() || labels[row] != runs.back().label) runs.push_back({{row, row}, labels[row]});
    ++runs.back().points.end;
  }
  return runs;
}

Cloud make_cloud(const Communicator& comm, const Sample& sample,
                 const std::vector<std::uint32_t>& labels, std::size_t label_count) {
  return deal(comm, sample, spatial_order(comm, sample, labels, label_count), labels);
}

Cloud unordered_cloud(const Communicator& comm, const Sample& sample) {
  SpatialOrder order;
  order.row_positions.resize(sample.rows.size());
  std::iota(order.row_positions.begin(), order.row_positions.end(),
            sum_before(comm, sample.rows.size()));
  return deal(comm, sample, order, {});
}

Cloud coarsen(const Communicator& comm, const Cloud& cloud, std::size_t stride) {
  std::vector<LabelRun> runs = label_runs(cloud.labels, {0, cloud.size()});
  const bool keep_labels = 2 * all_sum(comm, runs.size()) <= cloud.total;
  if (!keep_labels && !runs.empty()) runs = {{.points = {0, cloud.size()}}};

  Cloud coarse{.has_every_label = cloud.has_every_label && keep_labels, .whole = cloud.whole};
  std::vector<std::size_t> kept;
  for (const auto& [run, label] : runs) {
    const std::size_t groups = std::max<std::size_t>(1, (run.size() + stride / 2) / stride);
    for (std::size_t k = 0; k < groups; ++k) {
      const Range group = even_share(run.size(), k, groups);
      std::size_t heaviest = run.begin + group.begin + group.size() / 2;
      double weight = 0;
      for (std::size_t row = run.begin + group.begin; row < run.begin + group.end; ++row) {
        weight += cloud.weights[row];
        if (cloud.weights[row] > 2 * cloud.weights[heaviest]) heaviest = row;
      }
      kept.push_back(heaviest);
      coarse.weights.push_back(weight);
      coarse.labels.push_back(cloud.labels[heaviest]);
      coarse.sample_rows.push_back(cloud.sample_rows[heaviest]);
    }
  }
  coarse.rows = cloud.rows.select(kept);
  coarse.total = all_sum(comm, kept.size());
  return coarse;
}

}  // namespace otdist
