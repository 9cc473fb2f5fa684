#include "labels/class_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "otdist/error.hpp"
#include "parallel/collectives.hpp"

namespace otdist {

LabelPoints ClassPoints::fetch(std::span<const std::uint32_t> labels) const {
  LabelPoints fetched{.points = store.fetch(labels).rows};
  for (const std::uint32_t label : labels) fetched.extras.push_back(extras[label]);
  return fetched;
}

ThinFactors thin_factors_of(const ClassFactors& factors, std::span<const std::uint32_t> labels) {
  // At higher ranks, solving a pair once is cheaper than bounding it in every sweep.
  const std::size_t width = factors.width();
  const std::size_t most_rank = std::min<std::size_t>(12, width / 4);
  std::size_t thin_classes = 0;
  for (std::size_t label = 0; label < factors.count(); ++label)
    thin_classes += factors.rank_of(label) <= most_rank ? 1 : 0;
  if (10 * thin_classes < 9 * factors.count()) return {};

  const ClassFactors::Fetched fetched = factors.fetch(labels);
  ThinFactors thin{.width = width, .means = Buffer<float>(labels.size() * width)};
  std::vector<double> scratch;
  for (std::size_t k = 0; k < labels.size(); ++k) {
    const Factor& factor = fetched[k];
    const double length =
        std::sqrt(std::inner_product(factor.mean, factor.mean + width, factor.mean, 0.0));
    std::transform(factor.mean, factor.mean + width, &thin.means[k * width],
                   [&](double x) { return static_cast<float>(length > 0 ? x / length : 0); });
    const bool is_thin = factor.rank <= most_rank;
    const std::size_t first = thin.rows.size() / width;
    thin.labels.push_back(
        {length, factor.norm, factor.slack, is_thin, first, is_thin ? factor.rank : 0});
    if (thin.labels.back().rank == 0) continue;
    thin.rows.resize((first + factor.rank) * width);
    factor.write(&thin.rows[first * width], width, scratch);
  }
  return thin;
}

ClassPoints mean_points(const ClassMoments& moments, bool add_variances, const Communicator& comm) {
  const std::size_t width = moments.origin.size();
  Buffer<double> points(moments.labels.size() * width);
  std::vector<double> extras(moments.owners.size());
  for (std::size_t index = 0; index < moments.labels.size(); ++index) {
    std::ranges::copy(moments.mean(index), &points[index * width]);
    if (add_variances) extras[moments.labels[index]] = moments.total_variance(index);
  }
  all_reduce(comm, extras);
  return {store_one_row_each(comm, moments.owners, Rows(std::move(points), width)),
          std::move(extras)};
}

PointsOfBoth name_points(const Classes& a, const Classes& b, const Communicator& comm) {
  std::unordered_map<std::string_view, double> numbers;
  const auto points_of = [&](const Classes& classes) {
    const std::vector<int> owners = class_owners(classes, comm.size());
    Buffer<double> points;
    for (std::size_t label = 0; label < classes.count(); ++label) {
      const auto next = static_cast<double>(numbers.size());
      const double number = numbers.try_emplace(classes.names[label], next).first->second;
      if (owners[label] == comm.rank()) points.push_back(number);
    }
    return ClassPoints{store_one_row_each(comm, owners, Rows(std::move(points), 1))};
  };
  PointsOfBoth points = {points_of(a), points_of(b)};
  if (numbers.size() == a.count() + b.count()) {
    throw InputError(fmt::format(
        "the datasets have no label in common (A has {:?}, B has {:?}), so every pair of rows "
        "mismatches; give both one set of labels, or use otdd, which needs none in common",
        a.names.front(), b.names.front()));
  }
  return points;
}

}  // namespace otdist
