#include "otdist/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "data/validate.hpp"
#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

/// Rows whose one feature is their own number.
Dataset bins(std::size_t count, std::vector<double> weights, std::string name) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {.features = Features::own(std::move(numbers), 1),
          .weights = std::move(weights),
          .origin = {.source = std::move(name)}};
}

std::span<const double> numbers_of(const Features& bins) {
  return {std::get<const double*>(bins.values), bins.rows};
}

/// Of the entries that can carry mass.
template <class T>
double least_cost(const T* costs, const Dataset& a, const Dataset& b) {
  const std::size_t width = b.features.rows;
  const auto used = [](const Dataset& side, std::size_t k) {
    return k >= side.weights.size() || side.weights[k] > 0;
  };
  double least = kInfinity;
  for (std::size_t i = 0; i < a.features.rows; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      const double cost = costs[i * width + j];
      if (!(std::abs(cost) < kLargestValue)) {
        throw InputError(
            fmt::format("the cost in row {}, column {} is {:g}; give numbers below {:g} in size", i,
                        j, cost, kLargestValue));
      }
      if (used(a, i) && used(b, j)) least = std::min(least, cost);
    }
  }
  return least;
}

/// Adds `amount` to every cost in `result`, after the fact.
void raise_costs(Result& result, double amount, std::array<const Dataset*, 2> sides) {
  for (auto* cost : {&result.cost, &result.lower_bound, &result.upper_bound, &result.cross_term,
                     &result.linear_cost}) {
    *cost = cost->value_or(0) + amount;
  }
  if (!result.details) return;
  Details details = *result.details;
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<double>& shares = details.sides[side].cost_share;
    std::vector<double> weights = sides[side]->weights;
    weights.resize(shares.size(), 1);
    const double total = std::reduce(weights.begin(), weights.end());
    for (std::size_t k = 0; k < shares.size(); ++k) shares[k] += amount * (weights[k] / total);
  }
  for (Details::Bounds& bounds : details.history) {
    bounds = {bounds.lower + amount, bounds.upper + amount};
  }
  result.details = std::make_shared<const Details>(std::move(details));
}

}  // namespace

Result solve(const Features& cost, std::vector<double> a, std::vector<double> b,
             SolverOptions options, const Context& context) {
  check(options);
  const Dataset rows = bins(cost.rows, std::move(a), "side a of the cost");
  const Dataset columns = bins(cost.width, std::move(b), "side b of the cost");
  // The solvers take no negative costs, and a constant does not change the plan.
  const double least =
      std::visit([&](const auto* costs) { return least_cost(costs, rows, columns); }, cost.values);
  options.outer = options.epsilon ? Outer::sinkhorn : Outer::exact;
  options.debias = false;
  options.feature_cost = [&](const Features& from, const Features& to, double* out) {
    const auto copy = [&](const auto* costs) {
      for (const double i : numbers_of(from)) {
        const auto* row = costs + static_cast<std::size_t>(i) * cost.width;
        for (const double j : numbers_of(to)) *out++ = row[static_cast<std::size_t>(j)] - least;
      }
    };
    std::visit(copy, cost.values);
  };
  Context alone = context;
  alone.comm = {};
  DatasetTransport transport(rows, columns, {.p = 1, .label_weight = 0, .solver = options},
                             LabelUse::none, alone);
  transport.measure_cost();
  Result result = transport.result("solve");
  raise_costs(result, least, {&rows, &columns});
  result.distance.reset();
  // What the bins' numbers gave rise to.
  result.notes.clear();
  for (DatasetSummary& side : result.datasets) side.variance = 0;
  std::erase_if(result.resolved_options, [](const auto& o) { return o.first == "label-weight"; });
  return result;
}

}  // namespace otdist
