#pragma once

#include <vector>

#include "otdist/context.hpp"
#include "otdist/dataset.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"

namespace otdist {

/// Transport between two histograms under a matrix with a row for each bin of `a` and a column for
/// each of `b`. Empty histograms are uniform, and each is scaled to sum to 1. It is exact unless
/// `options.epsilon` is set, and never debiased. It runs on this process alone.
Result solve(const Features& cost, std::vector<double> a = {}, std::vector<double> b = {},
             SolverOptions options = {}, const Context& context = {});

}  // namespace otdist
