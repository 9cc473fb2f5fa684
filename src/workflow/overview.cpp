#include "workflow/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace otdist {
namespace {

constexpr std::size_t kMostNotes = 20;
// What the default tolerance makes of a plan.
constexpr double kRelativeErrorOfLinearCost = 1e-3;
constexpr double kErrorOfEntropy = 0.003;

double error_of_score(const Result& result, const MeasureTraits& traits) {
  if (!traits.coefficients) return kErrorOfEntropy;
  const auto [domain, task] = *traits.coefficients;
  return std::abs(domain) * kRelativeErrorOfLinearCost * *result.domain_difference +
         std::abs(task) * kErrorOfEntropy;
}

/// How many times the default the run's tolerance was, and at least 1.
double looseness_of(const Result& result) {
  const auto& options = result.resolved_options;
  const auto entry = std::ranges::find(options, "tolerance", [](auto& e) { return e.first; });
  return entry == options.end()
             ? 1
             : std::max(entry->second / SolverOptions().resolved_tolerance(), 1.0);
}

}  // namespace

double value_in(const Result& result) { return result.score ? *result.score : *result.distance; }

Overview overview_of(std::span<const Result> results, Run& run) {
  Overview overview{.measure = results.front().measure,
                    .scores = results.front().score.has_value(),
                    .converged = std::ranges::all_of(results, &Result::converged),
                    .run = run.summary()};
  std::set<std::string_view> seen;
  for (const Result& result : results) {
    for (const std::string& note : result.notes) {
      if (seen.insert(note).second && seen.size() <= kMostNotes) overview.notes.push_back(note);
    }
  }
  if (seen.size() > kMostNotes) {
    overview.notes.push_back(fmt::format(
        "The JSON has {} more notes, with the runs that they concern.", seen.size() - kMostNotes));
  }
  return overview;
}

std::array<double, 2> interval_of(const Result& result, const MeasureTraits& traits) {
  if (result.score) {
    const double error = looseness_of(result) * error_of_score(result, traits);
    return {*result.score - error, *result.score + error};
  }
  const double error = 2 * result.standard_error.value_or(0);
  const auto end = [&](double cost) { return std::pow(std::max(cost, 0.0), 1 / traits.power); };
  return {std::min(end(result.lower_bound.value_or(*result.cost) - error), *result.distance),
          std::max(end(result.upper_bound.value_or(*result.cost) + error), *result.distance)};
}

}  // namespace otdist
