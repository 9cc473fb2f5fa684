#include "support/dense_reference.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "data/prepare.hpp"
#include "labels/label_distances.hpp"

namespace otdist::testing {
namespace {

using Values = std::vector<double>;

Values squared_label_distances(const Sample& a, const Sample& b, const OtddOptions& options,
                               Run& run) {
  const LabelDistances distances = class_distances(a, b, options.inner, {.p = options.p}, run);
  LabelDistance& cross = *distances.cross;
  Values table;
  std::vector<LabelPair> pairs;
  for (std::uint32_t k = 0; k < a.classes.count(); ++k) {
    for (std::uint32_t l = 0; l < b.classes.count(); ++l) {
      if (!cross.closed_form()) {
        pairs.push_back({k, l});
        continue;
      }
      const LabelPoints x = cross.points(Side::row, {&k, 1});
      const LabelPoints y = cross.points(Side::column, {&l, 1});
      const double extra = x.extras.empty() ? 0 : x.extras[0] + y.extras[0];
      table.push_back(std::min(x.points.squared_distance(0, y.points, 0) + extra, cross.cap()));
    }
  }
  if (pairs.empty()) return table;
  for (const Interval squared : cross.solve(pairs)) table.push_back(squared.middle());
  return table;
}

/// Solves `matrix` · x = `right` in place, for a positive definite matrix.
void eliminate(Values& matrix, Values& right) {
  const std::size_t size = right.size();
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t i = k + 1; i < size; ++i) {
      const double factor = matrix[k * size + i] / matrix[k * size + k];
      if (std::abs(factor) < 1e-30) continue;
      for (std::size_t j = i; j < size; ++j) matrix[i * size + j] -= factor * matrix[k * size + j];
      right[i] -= factor * right[k];
    }
  }
  for (std::size_t k = size; k-- > 0;) {
    for (std::size_t j = k + 1; j < size; ++j) right[k] -= matrix[k * size + j] * right[j];
    right[k] /= matrix[k * size + k];
  }
}

/// The semi-dual at column potentials `g`, and the plan with the right row sums.
DenseSolution evaluate(const DenseProblem& problem, const Values& g, double epsilon) {
  DenseSolution at{.plan = Values(problem.costs.size())};
  const std::size_t m = g.size();
  for (std::size_t j = 0; j < m; ++j) at.cost += problem.b[j] * g[j];
  for (std::size_t i = 0; i < problem.a.size(); ++i) {
    double* row = &at.plan[i * m];
    for (std::size_t j = 0; j < m; ++j) row[j] = (g[j] - problem.costs[i * m + j]) / epsilon;
    const double top = *std::max_element(row, row + m);
    double total = 0;
    for (std::size_t j = 0; j < m; ++j) {
      total += row[j] = row[j] - top < -60 ? 0 : problem.b[j] * std::exp(row[j] - top);
    }
    at.cost -= problem.a[i] * epsilon * (top + std::log(total));
    for (std::size_t j = 0; j < m; ++j) {
      row[j] *= problem.a[i] / total;
      at.linear_cost += row[j] * problem.costs[i * m + j];
    }
  }
  return at;
}

/// One damped Newton step with the full Hessian. Returns the marginal error before it.
double newton_step(const DenseProblem& problem, Values& g, double epsilon) {
  const std::size_t m = g.size();
  const DenseSolution at = evaluate(problem, g, epsilon);
  Values step = problem.b;
  Values hessian(m * m);
  for (std::size_t i = 0; i < problem.a.size(); ++i) {
    const double* row = &at.plan[i * m];
    for (std::size_t j = 0; j < m; ++j) {
      step[j] -= row[j];
      hessian[j * m + j] += row[j];
      const double share = row[j] / problem.a[i];
      for (std::size_t k = j; k < m && share > 1e-14; ++k) hessian[j * m + k] -= share * row[k];
    }
  }
  double error = 0;
  for (std::size_t j = 0; j < m; ++j) {
    error += std::abs(step[j]);
    hessian[j * m + j] += std::abs(step[j]) / 4 + 1e-11 * problem.b[j];
  }
  eliminate(hessian, step);
  for (int halvings = 0; halvings < 10; ++halvings) {
    Values moved = g;
    for (std::size_t j = 0; j < m; ++j) moved[j] += epsilon * std::ldexp(step[j], -halvings);
    if (error > 1e-5 && evaluate(problem, moved, epsilon).cost < at.cost) continue;
    g = moved;
    break;
  }
  return error;
}

}  // namespace

DenseProblem dense_problem(const Dataset& a, const Dataset& b, const OtddOptions& options) {
  Run run;
  const double label_weight = options.label_weight.value_or(1);
  const PreparedPair data = prepare(a, b, options.data, {.labels = LabelUse::classes}, run);
  const Sample& x = data.a.outer;
  const Sample& y = data.b.outer;
  const Values table = squared_label_distances(data.a.all, data.b.all, options, run);
  DenseProblem problem{.a = x.weights, .b = y.weights};
  for (std::size_t i = 0; i < x.rows.size(); ++i) {
    for (std::size_t j = 0; j < y.rows.size(); ++j) {
      const bool same_class = &a == &b && x.labels[i] == y.labels[j];
      const double labels = same_class ? 0 : table[x.labels[i] * y.classes.count() + y.labels[j]];
      problem.costs.push_back(options.feature_weight *
                                  std::pow(x.rows.squared_distance(i, y.rows, j), options.p / 2) +
                              label_weight * std::pow(labels, options.p / 2));
    }
  }
  return problem;
}

DenseSolution dense_entropic(const DenseProblem& problem, double epsilon) {
  Values g(problem.b.size());
  const auto [lowest, highest] = std::ranges::minmax(problem.costs);
  // A light line that is ignored at a large ε has too far to go at a small one.
  const double rough =
      std::max(1e-8, std::min(std::ranges::min(problem.a), std::ranges::min(problem.b)));
  double level = highest - lowest;
  do {
    level = std::max(level / 4, epsilon);
    for (int step = 0; newton_step(problem, g, level) > (level > epsilon ? rough : 1e-8); ++step) {
      if (step == 5000) throw std::runtime_error("the reference did not converge");
    }
  } while (level > epsilon);
  return evaluate(problem, g, epsilon);
}

}  // namespace otdist::testing
