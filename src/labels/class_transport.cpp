#include "labels/class_transport.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cost/cost_matrix.hpp"
#include "solver/dense/entropic.hpp"
#include "solver/entropic.hpp"
#include "solver/exact.hpp"

namespace otdist {
namespace {

/// Below this, `Accuracy` asks for nothing more.
constexpr double kFinestTolerance = 1e-10;
/// Newton's last digits are cheap, and the terms of a divergence may nearly cancel.
constexpr double kDenseTolerance = 1e-9;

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

/// Whether bounds on W^q are as close as the problem asks.
bool will_do(Interval cost, const InnerProblem& problem) {
  const double squared = power_of(cost, 2 / problem.q).upper;
  return cost.width() <= tolerance_at(squared, problem) * std::max(cost.lower, 0.0);
}

/// Only exact transport can show that two classes are the same, and a root of the least doubt left
/// in their divergence would be large.
bool coincide(const CostMatrix& matrix, const InnerProblem& problem, Run& run) {
  return solve(matrix, 1e-6, {.q = problem.q, .accuracy = problem.accuracy}, run).upper == 0;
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
  bool known_to_differ = false;
  while (true) {
    const Interval cross =
        solve(matrix, problem.debias ? 0.7 * tolerance : tolerance, problem, run);
    const Interval cost = debiased(cross, selves[0], selves[1]);
    if (problem.debias && cost.lower <= 0 && !std::exchange(known_to_differ, true) &&
        coincide(matrix, problem, run)) {
      return {};
    }
    const Interval squared = power_of(cost, 2 / problem.q);
    if (will_do(cost, problem) || tolerance <= kFinestTolerance) return squared;
    const double allowed = tolerance_at(squared.upper, problem) * std::max(cost.lower, 0.0);
    // The terms of a divergence nearly cancel, or the first estimate of W was too low.
    tolerance = std::max(kFinestTolerance, std::min(tolerance / 4, allowed / cross.upper));
    if (!problem.debias) continue;
    selves = {self_term(a.cloud, tolerance, problem, run),
              self_term(b.cloud, tolerance, problem, run)};
  }
}

bool SmallPairSolver::suits(const InnerProblem& problem, std::size_t rows, std::size_t columns,
                            std::size_t width) {
  constexpr std::size_t kMostWork = 1'500'000;
  constexpr std::size_t kMostEntropicRows = 24;
  return rows * columns <= kMostWork / (width + 200) &&
         (problem.epsilon == 0 || std::max(rows, columns) <= kMostEntropicRows);
}

Interval SmallPairSolver::term(Group a, Group b, double q, double epsilon) {
  costs_.clear();
  for (std::size_t i = a.range.begin; i < a.range.end; ++i) {
    for (std::size_t j = b.range.begin; j < b.range.end; ++j) {
      costs_.push_back(power_of_root(a.classes.rows.squared_distance(i, b.classes.rows, j), q));
    }
  }
  const auto weights_of = [](Group group) {
    return std::span(&group.classes.weights[group.range.begin], group.range.size());
  };
  const Interval cost = epsilon == 0 ? exact_.solve(weights_of(a), weights_of(b), costs_)
                                     : solve_dense_entropic(weights_of(a), weights_of(b), costs_,
                                                            epsilon, kDenseTolerance);
  const double error = q * product_error(Format::float64, a.classes.rows.width());
  return {cost.lower * (1 - error), cost.upper * (1 + error)};
}

std::optional<Interval> SmallPairSolver::solve(Group a, Group b, const InnerProblem& problem) {
  const double q = problem.q;
  const double epsilon = problem.epsilon;
  if (!suits(problem, a.range.size(), b.range.size(), a.classes.rows.width())) return std::nullopt;
  Interval cost = term(a, b, q, epsilon);
  if (problem.debias) {
    cost = debiased(cost, term(a, a, q, epsilon), term(b, b, q, epsilon));
    if (cost.lower <= 0 && term(a, b, q, 0).upper == 0) return Interval{};
  }
  if (epsilon > 0 && !will_do(cost, problem)) return std::nullopt;
  return power_of(cost, 2 / q);
}

}  // namespace otdist
