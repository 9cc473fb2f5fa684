#include <cmath>

#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/slicing/slicer.hpp"
#include "otdist/measures.hpp"
#include "parallel/collectives.hpp"
#include "solver/line_distance.hpp"

namespace otdist {
namespace {

/// Collective. All ranks' values of the one feature.
std::vector<double> all_points(const Communicator& comm, const Rows& rows) {
  std::vector<double> points(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) rows.add_to(row, 1, &points[row]);
  return all_join(comm, points);
}

}  // namespace

Result sliced(const Dataset& a, const Dataset& b, const SlicedOptions& options,
              const Context& context) {
  check(options);
  Run run(context);
  const Communicator& comm = run.comm();
  PreparedPair data = prepare(a, b, options.data, {}, run);
  const Sample& x = data.a.outer;
  const Sample& y = data.b.outer;
  Result result = std::move(data.result);
  result.measure = "sliced";

  const Directions directions =
      Directions::choose(options.projection, a.origin, b.origin, x.rows.width(), options.data.seed);
  LineDistance wasserstein(all_join(comm, x.weights), all_join(comm, y.weights), options.p);
  if (directions.width() == 1) {  // Every draw gives the exact distance.
    std::vector<double> points_x = all_points(comm, x.rows);
    std::vector<double> points_y = all_points(comm, y.rows);
    DrawMean mean(options.p);
    mean.add(wasserstein(std::span(points_x), std::span(points_y), 0));
    mean.report(result);
    result.standard_error = 0;
  } else {
    const auto distance = [&](const auto& slice) {
      return SliceDistance{wasserstein(slice.a, slice.b, slice.thread), slice.error,
                           std::log(slice.unit)};
    };
    Slicer slicer(x.rows, y.rows, x.mean, directions, run);
    slicer.average(static_cast<std::size_t>(options.projections), options.p, distance)
        .report(result);
  }
  note_sampling_error(result);
  result.run = run.summary();
  return result;
}

}  // namespace otdist
