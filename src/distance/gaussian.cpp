#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/result_values.hpp"
#include "labels/gaussian_pairs.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"
#include "parallel/collectives.hpp"

namespace otdist {
namespace {

constexpr BuresOptions kAccuracy{.relative = 1e-4, .absolute = kInfinity};

/// Collective. The Gaussian of all rows, whose covariance divides by n − 1 where weights are equal.
std::shared_ptr<const ClassFactors> fit(Sample sample, const DatasetSummary& summary,
                                        const std::vector<double>& origin, Run& run) {
  const Run::Phase phase(run, "covariances");
  double unshared = 0;  // 1 − Σ w²
  for (const double weight : sample.weights) unshared += weight * (1 - weight);
  unshared = all_sum(run.comm(), unshared);
  if (unshared < 1e-10) {
    throw InputError(fmt::format(
        "{}: one row holds all the weight, and a covariance needs two; use wasserstein instead",
        summary.source));
  }
  sample.labels.assign(sample.rows.size(), 0);
  sample.classes = {.names = {""}, .sizes = {sample.total_rows}, .masses = {1}};
  auto factors = std::make_shared<ClassFactors>(sample, origin, kAccuracy.relative_slack(), run);
  factors->inflate(1 / unshared);
  return factors;
}

}  // namespace

Result gaussian(const Dataset& a, const Dataset& b, const DataOptions& options,
                const Context& context) {
  check(options);
  Run run(context);
  PreparedPair data = prepare(a, b, options, {}, run);
  Result& result = data.result;
  const std::vector<double>& origin = data.a.outer.mean;
  auto first = fit(data.a.outer, result.datasets[0], origin, run);
  auto second = fit(data.b.outer, result.datasets[1], origin, run);

  PairTable table(gaussian_pairs(std::move(first), std::move(second), kAccuracy), false, run);
  const Interval cost = table.solve(std::array{LabelPair{}})[0];

  result.measure = "gaussian";
  report_cost(cost, result);
  result.distance = std::sqrt(*result.cost);
  result.run = run.summary();
  return result;
}

}  // namespace otdist
