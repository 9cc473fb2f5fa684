#pragma once

#include <vector>

#include "otdist/dataset.hpp"

// Transport on whole matrices in plain loops, by methods that share nothing with the library's.
namespace otdist::testing {

struct Problem {
  std::vector<double> costs;  ///< Row-major.
  std::vector<double> a;
  std::vector<double> b;
};

/// At the cost |x − x'|^p.
Problem problem_between(const Dataset& a, const Dataset& b, double p);

/// The least cost, by successive shortest paths.
double least_cost(const Problem& problem);

/// The entropic cost, by Sinkhorn's iteration. `epsilon` must not be small.
double entropic_cost(const Problem& problem, double epsilon);

}  // namespace otdist::testing
