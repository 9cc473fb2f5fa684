#include "cost/leading_features.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Collective. Each feature's squared deviations, summed over a few hundred points.
std::vector<double> rough_spreads(const Communicator& comm, const Cloud& cloud) {
  std::vector<double> spreads(cloud.rows.width());
  std::vector<double> centred(spreads.size());
  for (std::size_t row = 0; row < cloud.size(); row += 1 + cloud.total / 256) {
    cloud.rows.centred(row, cloud.whole->centre.data(), 1, centred.data());
    for (std::size_t k = 0; k < spreads.size(); ++k) spreads[k] += square(centred[k]);
  }
  all_reduce(comm, spreads);
  broadcast(comm, spreads);  // Ranks may round the sums differently, and must choose alike.
  return spreads;
}

template <class Real>
Rows columns_of(const Rows& rows, const std::vector<std::size_t>& columns) {
  Buffer<Real> values(rows.size() * columns.size());
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t) {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      rows.visit(row, [&](const auto* x) {
        std::ranges::transform(columns, &values[row * columns.size()],
                               [&](std::size_t k) { return static_cast<Real>(x[k]); });
      });
    }
  });
  return {std::move(values), columns.size()};
}

}  // namespace

Cloud leading_features(const Communicator& comm, const Cloud& cloud, std::size_t count) {
  const std::vector<double> spreads = rough_spreads(comm, cloud);
  std::vector<std::size_t> features(spreads.size());
  std::iota(features.begin(), features.end(), 0);
  std::ranges::stable_sort(features, std::greater(), [&](std::size_t k) { return spreads[k]; });
  features.resize(count);
  std::ranges::sort(features);

  Cloud::Whole whole = *cloud.whole;  // Its variance only sets a unit.
  whole.centre.clear();
  for (const std::size_t k : features) whole.centre.push_back(cloud.whole->centre[k]);
  Cloud narrow = cloud;
  narrow.whole = std::make_shared<const Cloud::Whole>(std::move(whole));
  narrow.rows = cloud.rows.holds_doubles() ? columns_of<double>(cloud.rows, features)
                                           : columns_of<float>(cloud.rows, features);
  return narrow;
}

}  // namespace otdist
