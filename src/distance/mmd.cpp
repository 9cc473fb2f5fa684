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

  const Cloud a = make_cloud(comm, first);
  const Cloud b = make_cloud(comm, second);
  const auto bounds_in = [&](Format format) -> Interval {
    const double error_a = kernel_mean_error(comm, a, scale, format);
    const double error_b = kernel_mean_error(comm, b, scale, format);
    if (std::isinf(error_a + error_b)) return {0, kInfinity};
    const auto mean = [&](const std::string& sides, FunctionRef<CostMatrix()> matrix) {
      const std::string term = "kernel " + sides + " " + std::to_string(static_cast<int>(format));
      double value = 0;
      if (run.checkpoint().recall(term, std::tie(value))) return value;
      value = kernel_mean(matrix(), scale, format, run);
      run.checkpoint().keep(term, std::tie(value));
      return value;
    };
    const double aa = mean("AA", [&] { return CostMatrix::within(comm, a, {}); });
    const double bb = mean("BB", [&] { return CostMatrix::within(comm, b, {}); });
    const double ab = mean("AB", [&] { return CostMatrix::between(comm, a, b, {}); });
    const double error = 2 * (error_a * (aa + ab) + error_b * (bb + ab));
    return {aa + bb - 2 * ab - error, aa + bb - 2 * ab + error};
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
