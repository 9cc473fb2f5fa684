#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <memory>
#include <numeric>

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
std::shared_ptr<const ClassFactors> fit(const Sample& sample, const DatasetSummary& summary,
                                        const std::vector<double>& origin, Run& run) {
  const Run::Phase phase(run, "covariances");
  const double unshared =  // 1 − Σ w²
      all_sum(run.comm(),
              std::transform_reduce(sample.weights.begin(), sample.weights.end(), 0.0, std::plus(),
                                    [](double weight) { return weight * (1 - weight); }));
  if (unshared < 1e-10) {
    throw InputError(fmt::format(
        "{}: one row holds all the weight, and a covariance needs two; use wasserstein instead",
        summary.source));
  }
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

  // Covariances of full rank overlap so far that float32 seldom resolves what is left.
  BuresOptions accuracy = kAccuracy;
  if (std::min(data.a.outer.total_rows, data.b.outer.total_rows) > origin.size())
    accuracy.precision = Precision::float64;
  PairTable table(gaussian_pairs(std::move(first), std::move(second), accuracy), false, run);
  const Interval cost = table.solve(std::array{LabelPair{}})[0];

  result.measure = "gaussian";
  report_cost(cost, result);
  result.distance = std::sqrt(*result.cost);
  result.run = run.summary();
  return result;
}

}  // namespace otdist
