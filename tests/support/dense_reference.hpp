#pragma once

#include <vector>

#include "otdist/dataset.hpp"
#include "otdist/options.hpp"

// The definitions, on whole matrices in plain float64 loops.
namespace otdist::testing {

struct DenseProblem {
  std::vector<double> costs;  ///< Row-major.
  std::vector<double> a;
  std::vector<double> b;
};

/// The ground cost between two whole datasets, with every label pair solved. `options` gives the
/// label weight.
DenseProblem dense_problem(const Dataset& a, const Dataset& b, const OtddOptions& options);

struct DenseSolution {
  double cost = 0;
  double linear_cost = 0;
  std::vector<double> plan;
};

DenseSolution dense_entropic(const DenseProblem& problem, double epsilon);

}  // namespace otdist::testing
