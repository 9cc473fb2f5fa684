#include "cost/kernel_sum.hpp"
#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/result_values.hpp"
#include "otdist/measures.hpp"
#include "parallel/checkpoint.hpp"

namespace otdist {
namespace {

constexpr double kTolerance = 1e-4;

/// Collective. k(A, A) + k(B, B) − 2 k(A, B), in narrow numbers unless the terms nearly cancel.
Interval squared_discrepancy(const Sample& first, const Sample& second, Run& run) {
  const Run::Phase phase(run, "kernel sums");
  const Communicator& comm = run.comm();
  const double scale = first.variance + second.variance;
  if (scale == 0) return first.mean == second.mean ? Interval{0, 0} : Interval{2, 2};

  const std::array clouds = {unordered_cloud(comm, first), unordered_cloud(comm, second)};
  const auto bounds_in = [&](Format format) -> Interval {
    const KernelSums sums(comm, clouds, scale, format);
    if (!sums.places_every_point()) return {0, kInfinity};
    const auto mean = [&](const std::string& sides) {
      const std::string term =
          format == Format::int16
              ? "kernel " + sides + " of rounded points"
              : "kernel " + sides + " " + std::to_string(static_cast<int>(format));
      double value = 0;
      if (run.checkpoint().recall(term, std::tie(value))) return value;
      value = sums.mean(sides[0] == 'A' ? 0 : 1, sides[1] == 'A' ? 0 : 1, run);
      run.checkpoint().keep(term, std::tie(value));
      return value;
    };
    const KernelMeans means{mean("AA"), mean("BB"), mean("AB")};
    const double error = sums.error(means);
    return {means.squared_discrepancy() - error, means.squared_discrepancy() + error};
  };
  const Interval quick = bounds_in(quickest_format(first.rows.width()));
  return quick.width() <= 2 * kTolerance * quick.lower ? quick : bounds_in(Format::float64);
}

}  // namespace

Result mmd(const Dataset& a, const Dataset& b, const DataOptions& options, const Context& context) {
  check(options);
  Run run(context);
  PreparedPair data = prepare(a, b, options, {}, run);
  const Interval cost = squared_discrepancy(data.a.outer, data.b.outer, run);

  Result& result = data.result;
  result.measure = "mmd";
  report_cost(cost, result);
  result.distance = std::sqrt(*result.cost);
  result.scale = data.a.outer.variance + data.b.outer.variance;
  result.run = run.summary();
  return result;
}

}  // namespace otdist
