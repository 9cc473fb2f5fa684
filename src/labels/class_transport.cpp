#include "labels/class_transport.hpp"

#include <algorithm>
#include <numeric>

#include "cost/cost_matrix.hpp"
#include "solver/entropic.hpp"
#include "solver/exact.hpp"

namespace otdist {
namespace {

/// Below this, `Accuracy` asks for nothing more.
constexpr double kFinestTolerance = 1e-10;

Interval power_of(Interval cost, double exponent) {
  return {std::pow(std::max(cost.lower, 0.0), exponent),
          std::pow(std::max(cost.upper, 0.0), exponent)};
}

/// The relative error in W^q that will do where W² is about `squared`.
double tolerance_at(double squared, const InnerProblem& problem) {
  const LabelAccuracy& wanted = problem.accuracy;
  const double cost = power_of_root(squared, wanted.p);
  const double relative =
      cost > 0 ? std::min(wanted.relative, wanted.absolute / cost) : wanted.relative;
  return std::max(kFinestTolerance, 0.9 * std::min(1.0, problem.q / wanted.p) * relative);
}

double spread_of(const Cloud& a, const Cloud& b) { return a.whole->variance + b.whole->variance; }

Interval solve(const CostMatrix& matrix, double tolerance, const InnerProblem& problem, Run& run) {
  const double spread = spread_of(matrix.rows().piece, matrix.columns().piece);
  if (spread == 0) {
    const double cost = matrix.feature_cost(matrix.squared_offset());
    const double error = problem.q * product_error(Format::float64, matrix.width()) * cost;
    return {cost - error, cost + error};
  }
  constexpr std::size_t kSpareMemory = std::size_t{32} << 20;
  const Accuracy accuracy{.tolerance = tolerance,
                          .scale = std::max(matrix.feature_cost(spread), problem.epsilon),
                          .max_iterations = SolverOptions().max_iterations,
                          .precision = problem.accuracy.precision,
                          .spare_memory = kSpareMemory};
  return (problem.epsilon == 0 ? solve_exact(matrix, accuracy, run)
                               : solve_entropic(matrix, problem.epsilon, accuracy, run))
      .cost;
}

Interval self_term(const Cloud& cloud, double tolerance, const InnerProblem& problem, Run& run) {
  return solve(CostMatrix::within(run.comm(), cloud, {.p = problem.q}), tolerance / 4, problem,
               run);
}

Interval debiased(Interval cross, Interval a, Interval b) {
  return {cross.lower - (a.upper + b.upper) / 2, cross.upper - (a.lower + b.lower) / 2};
}

}  // namespace

ClassCloud lay_out_class(const ClassRows& classes, std::size_t group, const InnerProblem& problem,
                         Run& run) {
  const Range range = classes.group(group);
  std::vector<std::size_t> rows(range.size());
  std::iota(rows.begin(), rows.end(), range.begin);
  Sample sample{
      .rows = classes.rows.select(rows),
      .weights = {classes.weights.data() + range.begin, classes.weights.data() + range.end}};
  measure_sample(run.comm(), sample);
  ClassCloud laid_out{make_cloud(run.comm(), sample)};
  if (problem.debias) {
    laid_out.self_term =
        self_term(laid_out.cloud, tolerance_at(2 * sample.variance, problem), problem, run);
  }
  return laid_out;
}

Interval transport_between(const ClassCloud& a, const ClassCloud& b, const InnerProblem& problem,
                           Run& run) {
  const CostMatrix matrix = CostMatrix::between(run.comm(), a.cloud, b.cloud, {.p = problem.q});
  double tolerance = tolerance_at(matrix.squared_offset() + spread_of(a.cloud, b.cloud), problem);
  std::array selves = {a.self_term, b.self_term};
  while (true) {
    const Interval cross =
        solve(matrix, problem.debias ? 0.7 * tolerance : tolerance, problem, run);
    const Interval cost = debiased(cross, selves[0], selves[1]);
    const Interval squared = power_of(cost, 2 / problem.q);
    const double allowed = tolerance_at(squared.upper, problem) * std::max(cost.lower, 0.0);
    if (cost.width() <= allowed || tolerance <= kFinestTolerance) return squared;
    // The terms of a divergence nearly cancel, or the first estimate of W was too low.
    tolerance = std::max(kFinestTolerance, std::min(tolerance / 4, allowed / cross.upper));
    if (!problem.debias) continue;
    selves = {self_term(a.cloud, tolerance, problem, run),
              self_term(b.cloud, tolerance, problem, run)};
  }
}

bool SmallPairSolver::suits(const InnerProblem& problem, std::size_t rows, std::size_t columns,
                            std::size_t width) {
  constexpr std::size_t kMostWork = 8'000'000;
  return problem.epsilon == 0 && rows * columns <= kMostWork / (width + 200);
}

Interval SmallPairSolver::solve(const ClassRows& a, Range rows, const ClassRows& b, Range columns,
                                const InnerProblem& problem) {
  costs_.clear();
  for (std::size_t i = rows.begin; i < rows.end; ++i) {
    for (std::size_t j = columns.begin; j < columns.end; ++j) {
      costs_.push_back(power_of_root(a.rows.squared_distance(i, b.rows, j), problem.q));
    }
  }
  const Interval cost = exact_.solve({&a.weights[rows.begin], rows.size()},
                                     {&b.weights[columns.begin], columns.size()}, costs_);
  const double error = problem.q * product_error(Format::float64, a.rows.width());
  return power_of({cost.lower * (1 - error), cost.upper * (1 + error)}, 2 / problem.q);
}

}  // namespace otdist
