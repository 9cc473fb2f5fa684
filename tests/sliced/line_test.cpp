#include "solver/line.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "data/prepare.hpp"
#include "distance/slicing/directions.hpp"
#include "distance/slicing/kernels.hpp"
#include "parallel/collectives.hpp"
#include "solver/line_distance.hpp"
#include "solver/line_kernels.hpp"
#include "support/datasets.hpp"

namespace otdist {
namespace {

using testing::mixture;
using testing::values_of;
using testing::world;

std::vector<double> normals(std::size_t count, std::uint64_t key) {
  RandomStream random(1, key);
  std::vector<double> values(count);
  for (double& value : values) value = random.normal();
  return values;
}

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
  return solve_line(world(), pair.a.all, pair.b.all, p, LineDetail::plan_and_potentials);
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
  std::vector<std::size_t> backwards(300);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  Dataset b = testing::rows_of(a, backwards);
  for (double& weight : b.weights) weight *= 0.3;
  EXPECT_EQ(solved(a, b, 3).cost, 0);
  EXPECT_EQ(line_distance<double>(a, b, 3), 0);
}

TEST(Kernels, WeightedNormMatchesAPlainLoopAtAnyScale) {
  for (const std::size_t count : {1, 7, 8, 37}) {
    const std::vector<double> values = normals(count, 0);
    std::vector<double> weights = normals(count, 1);
    for (double& weight : weights) weight *= weight;
    for (const double p : {1.0, 1.5, 2.0, 60.0}) {
      double sum = 0;
      for (std::size_t k = 0; k < count; ++k) sum += weights[k] * std::pow(std::abs(values[k]), p);
      for (const double scale : {1e-200, 1.0, 1e200}) {
        std::vector<double> scaled = values;
        for (double& value : scaled) value *= scale;
        EXPECT_NEAR(kernels::weighted_norm(scaled.data(), weights.data(), count, p) / scale,
                    std::pow(sum, 1 / p), 1e-13);
      }
    }
  }
}

template <class Real>
void expect_line_kernels_match_plain_loops(std::size_t count) {
  const std::vector<double> wide = normals(count, 2);
  const std::vector<Real> values(wide.begin(), wide.end());
  const std::vector<double> weights = normals(count, 3);
  std::vector<Real> mapped(count);
  kernels::apply_affine({0.5, -2}, values.data(), count, mapped.data());
  double largest = 0;
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const double x = 0.5 - 2 * static_cast<double>(values[k]);
    EXPECT_NEAR(mapped[k], x, 1e-6);
    largest = std::max<double>(largest, std::abs(values[k]));
    sum += weights[k] * (1 - 3 * x + 0.25 * x * x * x);
  }
  EXPECT_EQ(kernels::largest_magnitude(values.data(), count), largest);
  EXPECT_NEAR(kernels::polynomial_sum(std::vector<double>{1, -3, 0, 0.25}, {0.5, -2}, values.data(),
                                      weights.data(), count),
              sum, 1e-11);
}

TEST(Kernels, LineKernelsMatchPlainLoops) {
  for (const std::size_t count : {1, 16, 53}) {
    expect_line_kernels_match_plain_loops<float>(count);
    expect_line_kernels_match_plain_loops<double>(count);
  }
}

TEST(Kernels, NormalsFollowTheNormalLaw) {
  RandomStream random(3, 4);
  std::vector<float> values(40'001);
  kernels::draw_normals(random, values);
  std::ranges::sort(values);
  double widest = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double below = std::erfc(-values[k] / std::numbers::sqrt2) / 2;
    widest = std::max(widest, std::abs(below - static_cast<double>(k) / 40'000));
  }
  EXPECT_LT(widest, 0.01);  // Kolmogorov's test at about 0.1%.
}

TEST(Directions, AreUnitVectorsWithUncorrelatedEntries) {
  constexpr std::size_t kWidth = 36;
  constexpr std::size_t kDraws = 4'000;
  for (const Directions& directions : {Directions(kWidth, 1), Directions({3, 2, 6}, 1)}) {
    std::vector<double> products(kWidth * kWidth);
    std::vector<float> theta(kWidth);
    for (std::size_t draw = 0; draw < kDraws; ++draw) {
      directions.draw(draw, theta.data());
      EXPECT_NEAR(std::inner_product(theta.begin(), theta.end(), theta.begin(), 0.0), 1, 1e-6);
      for (std::size_t k = 0; k < products.size(); ++k) {
        products[k] += theta[k / kWidth] * theta[k % kWidth] * kWidth / kDraws;
      }
    }
    for (std::size_t k = 0; k < products.size(); ++k) {
      EXPECT_NEAR(products[k], k / kWidth == k % kWidth ? 1 : 0, 0.15);
    }
  }
}

TEST(Directions, AConvolutionRepeatsItsKernelOverTheImageAndReachesEveryPixel) {
  std::vector<float> theta(16);
  Directions({4, 1, 4}, 0).draw(5, theta.data());
  for (const std::size_t corner : {2, 8, 10}) {
    for (const std::size_t tap : {1, 4, 5}) {
      EXPECT_NEAR(theta[corner + tap] * theta[0], theta[corner] * theta[tap], 1e-7);
    }
  }
  theta.resize(7 * 11 * 3);
  Directions({7, 11, 3}, 0).draw(5, theta.data());
  EXPECT_EQ(std::ranges::count(theta, 0), 0);
}

}  // namespace
}  // namespace otdist
