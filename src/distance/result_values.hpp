#pragma once

#include <algorithm>
#include <array>

#include "core/interval.hpp"
#include "otdist/result.hpp"

// How a result's main numbers follow from what was solved.
namespace otdist {

/// Sets the cost and its bounds. A cost that they cannot tell from 0 is 0.
inline void report_cost(Interval cost, Result& result) {
  result.lower_bound = std::max(cost.lower, 0.0);
  result.upper_bound = std::max(cost.upper, 0.0);
  result.cost = cost.lower > 0 ? cost.middle() : 0;
}

/// OTCE's score from its domain and task differences.
inline double score_of(const Result& result, const std::array<double, 3>& coefficients) {
  const auto& [domain, task, constant] = coefficients;
  return domain * *result.domain_difference + task * *result.task_difference + constant;
}

}  // namespace otdist
