#pragma once

#include <span>

#include "otdist/workflows.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Collective. With each of the results' notes once, up to a limit.
Overview overview_of(std::span<const Result> results, Run& run);

/// The ends of the range in which the true `value_in(result)` lies. For a mean over random draws,
/// that is two standard errors each way.
std::array<double, 2> interval_of(const Result& result, const MeasureTraits& traits);

}  // namespace otdist
