#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/slicing/class_lines.hpp"
#include "distance/slicing/moment_transform.hpp"
#include "distance/slicing/slicer.hpp"
#include "otdist/measures.hpp"
#include "solver/line_distance.hpp"

namespace otdist {

Result sotdd(const Dataset& a, const Dataset& b, const SotddOptions& options,
             const Context& context) {
  check(options);
  Run run(context);
  PreparedPair data = prepare(a, b, options.data, {.labels = LabelUse::classes}, run);
  const ClassLines x(run.comm(), data.a);
  const ClassLines y(run.comm(), data.b);
  Result result = std::move(data.result);
  result.measure = "sotdd";

  const Directions directions = Directions::choose(options.projection, a.origin, b.origin,
                                                   x.rows().width(), options.data.seed);
  LineDistance wasserstein(x.outer_weights(), y.outer_weights(), options.p);
  const auto distance = [&](const auto& slice) {
    const auto mapped = moment_transform(MomentDraw(options, slice.draw), slice, x, y);
    return SliceDistance{wasserstein(mapped.a, mapped.b, slice.thread), mapped.error,
                         mapped.log_unit};
  };
  Slicer slicer(x.rows(), y.rows(), data.a.all.mean, directions, run);
  slicer.average(static_cast<std::size_t>(options.projections), options.p, distance).report(result);
  note_sampling_error(result);
  result.run = run.summary();
  return result;
}

}  // namespace otdist
