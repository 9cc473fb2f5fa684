#include "solver/line.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "data/prepare.hpp"
#include "parallel/collectives.hpp"
#include "solver/line_distance.hpp"
#include "support/datasets.hpp"

namespace otdist {
namespace {

using testing::mixture;
using testing::values_of;
using testing::world;

std::vector<double> weights_of(const Dataset& data) {
  std::vector<double> weights = data.weights;
  weights.resize(data.features.rows, 1);
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

LineSolution solved(const Dataset& a, const Dataset& b, double p) {
  Run run({.comm = world()});
  const PreparedPair pair = prepare(testing::share_of(a), testing::share_of(b), {}, {}, run);
  return solve_line(world(), pair.a.all, pair.b.all, p);
}

/// A feasible plan and feasible potentials of equal value prove each other optimal.
void expect_optimal(const Dataset& a, const Dataset& b, double p) {
  const LineSolution solution = solved(a, b, p);
  const std::vector<double> x = values_of(a);
  const std::vector<double> y = values_of(b);
  const std::vector<double> f = all_join(world(), solution.potential_a);
  const std::vector<double> g = all_join(world(), solution.potential_b);
  const double tolerance = 1e-11 * (1 + solution.cost);
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < y.size(); ++j) {
      EXPECT_LE(f[i] + g[j], std::pow(std::abs(x[i] - y[j]), p) + tolerance);
    }
  }
  std::vector<double> left_a = weights_of(a);
  std::vector<double> left_b = weights_of(b);
  EXPECT_NEAR(std::inner_product(f.begin(), f.end(), left_a.begin(), 0.0) +
                  std::inner_product(g.begin(), g.end(), left_b.begin(), 0.0),
              solution.cost, tolerance);

  std::vector<LineSolution::Entry> plan = solution.plan;
  const std::size_t first_row = sum_before(world(), solution.potential_a.size());
  for (LineSolution::Entry& entry : plan) entry.row += first_row;
  plan = all_join(world(), plan);
  EXPECT_EQ(plan.size(), x.size() + y.size() - 1);
  double cost = 0;
  for (const LineSolution::Entry& entry : plan) {
    EXPECT_GE(entry.mass, 0);
    left_a[entry.row] -= entry.mass;
    left_b[entry.column] -= entry.mass;
    cost += entry.mass * std::pow(std::abs(x[entry.row] - y[entry.column]), p);
  }
  for (const double left : left_a) EXPECT_NEAR(left, 0, 1e-14);
  for (const double left : left_b) EXPECT_NEAR(left, 0, 1e-14);
  EXPECT_NEAR(cost, solution.cost, tolerance);
  EXPECT_LE(solution.bounds.lower, cost);
  EXPECT_GE(solution.bounds.upper, cost);
  EXPECT_LT(solution.bounds.width(), tolerance);
}

template <class Real>
double line_distance(const Dataset& a, const Dataset& b, double p) {
  const std::vector<double> x = values_of(a);
  const std::vector<double> y = values_of(b);
  std::vector<Real> points_a(x.begin(), x.end());
  std::vector<Real> points_b(y.begin(), y.end());
  return LineDistance(weights_of(a), weights_of(b), p)(std::span(points_a), std::span(points_b), 0);
}

TEST(LineOnRanks, PlanAndPotentialsAreOptimalAndTheFastPathsAgree) {
  for (const auto& [n, m] : {std::pair(1U, 1U), {1U, 9U}, {40U, 40U}, {45U, 18U}}) {
    for (const bool weighted : {false, true}) {
      const Dataset a = mixture({.rows = n, .width = 1, .seed = 1, .weighted = weighted});
      const Dataset b = mixture({.rows = m, .width = 1, .seed = 2, .weighted = weighted && n != m});
      for (const double p : {1.0, 2.0, 2.7}) {
        expect_optimal(a, b, p);
        const double distance = std::pow(solved(a, b, p).cost, 1 / p);
        EXPECT_NEAR(line_distance<double>(a, b, p), distance, 1e-12);
        EXPECT_NEAR(line_distance<float>(a, b, p), distance, 1e-6);
      }
    }
  }
}

TEST(LineOnRanks, HistogramsWithRepeatedBins) {
  const Dataset a{.features = Features::own(std::vector<float>{3, 0, -1, 0}, 1),
                  .weights = {2, 1, 4, 1}};
  const Dataset b{.features = Features::own(std::vector<float>{0, 0}, 1)};
  expect_optimal(a, b, 1);
  EXPECT_DOUBLE_EQ(solved(a, b, 2).cost, 9.0 / 4 + 1.0 / 2);
}

TEST(LineOnRanks, ASampleIsAtZeroFromItself) {
  const Dataset a = mixture({.rows = 300, .width = 1, .weighted = true});
  Dataset b = testing::reversed(a);
  for (double& weight : b.weights) weight *= 0.3;
  EXPECT_EQ(solved(a, b, 3).cost, 0);
  EXPECT_EQ(line_distance<double>(a, b, 3), 0);
}

}  // namespace
}  // namespace otdist
