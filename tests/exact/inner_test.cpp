#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "data/prepare.hpp"
#include "exact/shortest_paths.hpp"
#include "labels/label_distances.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"
#include "parallel/threads.hpp"
#include "solver/dense/entropic.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

constexpr std::uint32_t kClasses = 3;

Dataset class_of(const Dataset& whole, std::size_t label, std::size_t classes = kClasses) {
  std::vector<std::size_t> rows;
  for (std::size_t row = label; row < whole.features.rows; row += classes) rows.push_back(row);
  return rows_of(whole, rows);
}

/// W² between two classes.
double reference(const Dataset& a, const Dataset& b, const Inner& method) {
  if (const auto* exact = std::get_if<inner::Exact>(&method)) {
    return std::pow(least_cost(problem_between(a, b, *exact->p)), 2 / *exact->p);
  }
  const auto& [q, epsilon, debias] = std::get<inner::Sinkhorn>(method);
  const auto term = [&](const Dataset& x, const Dataset& y) {
    return entropic_cost(problem_between(x, y, *q), *epsilon);
  };
  return std::pow(term(a, b) - (debias ? (term(a, a) + term(b, b)) / 2 : 0), 2 / *q);
}

/// Checks every pair's interval, and the lower bound that lets a pair go unsolved.
void expect_table(const Dataset& a, const Dataset& b, const Inner& method, std::size_t memory = 0) {
  Run run({.comm = world(), .memory = memory});
  const PreparedPair data =
      prepare(share_of(a), share_of(b), {}, {.labels = LabelUse::classes}, run);
  const LabelAccuracy accuracy{.p = 2, .relative = 1e-5, .absolute = 1e-4};
  const LabelDistances distances = class_distances(data.a.all, data.b.all, method, accuracy, run);
  const std::vector<std::uint32_t> labels = {0, 1, 2};
  const LabelPoints x = distances.cross->points(Side::row, labels);
  const LabelPoints y = distances.cross->points(Side::column, labels);
  std::vector<LabelPair> pairs;
  pairs.reserve(kClasses * kClasses);
  for (std::uint32_t k = 0; k < kClasses * kClasses; ++k) {
    pairs.push_back({k / kClasses, k % kClasses});
  }
  const std::vector<Interval> table = distances.cross->solve(pairs);
  for (auto k = static_cast<std::size_t>(world().rank()); k < pairs.size();
       k += static_cast<std::size_t>(world().size())) {
    const auto [row, column] = pairs[k];
    const double truth = reference(class_of(a, row), class_of(b, column), method);
    EXPECT_LE(table[k].lower, truth * (1 + 1e-9));
    EXPECT_GE(table[k].upper, truth * (1 - 1e-9));
    EXPECT_LE(table[k].width(), std::min(accuracy.relative * truth, accuracy.absolute));
    EXPECT_LE(x.points.squared_distance(row, y.points, column) + x.extras[row] + y.extras[column],
              truth * (1 + 1e-9));
  }
}

TEST(InnerOnRanks, ExactPairsMatchShortestPaths) {
  const Dataset a = mixture({.rows = 50, .seed = 1, .weighted = true});
  for (const double q : {1.0, 2.0, 3.0})
    expect_table(a, mixture({.rows = 35, .seed = 2}), inner::Exact{q});
  expect_table(a, mixture({.rows = 4, .seed = 2}), inner::Exact{2});
  // Too large to be solved directly.
  expect_table(mixture({.rows = 165, .width = 3000, .seed = 1, .doubles = false}),
               mixture({.rows = 150, .width = 3000, .seed = 2, .separation = 0.1}),
               inner::Exact{1});
}

TEST(InnerOnRanks, SinkhornPairsMatchPlainIteration) {
  const Dataset a = mixture({.rows = 50, .seed = 1, .separation = 1, .weighted = true});
  const Dataset b = mixture({.rows = 35, .seed = 2, .separation = 1});
  expect_table(a, b, inner::Sinkhorn{1, 0.7});
  expect_table(a, b, inner::Sinkhorn{2, 3});
  expect_table(a, b, inner::Sinkhorn{3, 20});
  expect_table(a, b, inner::Sinkhorn{2, 3, false});
  expect_table(mixture({.rows = 3, .seed = 1}), mixture({.rows = 4, .seed = 2}),
               inner::Sinkhorn{2, 3});
  // Too large to be solved directly.
  expect_table(mixture({.rows = 90, .seed = 1, .separation = 1}), b, inner::Sinkhorn{2, 3});
}

TEST(DenseEntropic, BoundsMeetAndHoldAtAnyEpsilon) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Dataset a = mixture({.rows = 3 + 3 * seed, .seed = seed, .weighted = seed % 2 == 0});
    const Problem problem = problem_between(a, mixture({.rows = 3 + seed, .seed = seed + 50}), 2);
    const double exact = least_cost(problem);
    for (const double epsilon : {1e-4 * exact, 1e-2 * exact, exact}) {
      const Interval cost =
          solve_dense_entropic(problem.a, problem.b, problem.costs, epsilon, 1e-10);
      EXPECT_LE(cost.lower, cost.upper);
      EXPECT_LT(cost.width(), 1e-9 * exact) << seed;
      EXPECT_GE(cost.upper, exact);
      EXPECT_LE(cost.lower, exact + epsilon * std::log(problem.b.size()));
      if (epsilon < exact) continue;
      EXPECT_NEAR(cost.middle(), entropic_cost(problem, epsilon), 1e-8 * exact);
    }
  }
}

TEST(InnerOnRanks, ClassesTooLargeForOneRankAreSolvedByAll) {
  // One thread has room for the classes of 11 rows, and not for those of 12.
  const std::size_t memory = 4 * thread_count() * 48'000;
  const Dataset a = mixture({.rows = 34, .seed = 1, .separation = 1, .weighted = true});
  const Dataset b = mixture({.rows = 34, .seed = 2, .separation = 1});
  expect_table(a, b, inner::Exact{2}, memory);
  expect_table(a, b, inner::Sinkhorn{2, 3}, memory);
}

Result exact_otdd(const Dataset& a, const Dataset& b, const Inner& method, double p = 2) {
  Result result =
      otdd(share_of(a), share_of(b), {.p = p, .inner = method, .solver = {.outer = Outer::exact}},
           {.comm = world()});
  EXPECT_TRUE(result.converged);
  return result;
}

TEST(ExactOtddOnRanks, SolvesOnlySomeLabelPairsAndMatchesTheWholeTable) {
  constexpr std::size_t kMany = 20;
  const Dataset a = mixture({.rows = 100, .classes = kMany, .seed = 1, .weighted = true});
  const Dataset b = mixture({.rows = 80, .classes = kMany, .seed = 2});
  const Result result = exact_otdd(a, b, inner::Exact{});
  EXPECT_LT(result.run.label_pairs_solved, kMany * kMany);
  if (world().rank() > 0) return;
  Problem problem = problem_between(a, b, 2);
  for (std::size_t k = 0; k < kMany * kMany; ++k) {
    const double squared =
        reference(class_of(a, k / kMany, kMany), class_of(b, k % kMany, kMany), inner::Exact{2});
    for (std::size_t i = k / kMany; i < 100; i += kMany) {
      for (std::size_t j = k % kMany; j < 80; j += kMany) problem.costs[i * 80 + j] += squared;
    }
  }
  EXPECT_LE(*result.lower_bound, least_cost(problem));
  EXPECT_GE(*result.upper_bound, least_cost(problem));
}

TEST(ExactOtddOnRanks, IsZeroAgainstItselfEvenUnderARoot) {
  for (const std::size_t rows : {45U, 90U}) {
    const Dataset a = mixture({.rows = rows, .seed = 1, .weighted = true});
    std::vector<std::size_t> backwards(rows);
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    EXPECT_EQ(*exact_otdd(a, rows_of(a, backwards), inner::Exact{2}, 1).cost, 0);
    EXPECT_EQ(*exact_otdd(a, rows_of(a, backwards), inner::Sinkhorn{3}, 1).cost, 0);
  }
}

TEST(ExactOtddOnRanks, ObeysTheKnownInequalities) {
  for (std::uint64_t seed = 0; seed < 6; seed += 3) {
    const Dataset a = mixture({.rows = 70, .seed = seed, .weighted = true});
    const Dataset b = mixture({.rows = 50, .classes = 4, .seed = seed + 1});
    const Dataset c = mixture({.rows = 60, .classes = 2, .seed = seed + 2});
    const Context context{.comm = world()};
    double below = *sliced(share_of(a), share_of(b), {.projections = 50}, context).cost;
    const double features = *wasserstein(share_of(a), share_of(b), {}, context).cost;
    EXPECT_LT(std::exchange(below, features), features);
    for (const Inner& method : std::vector<Inner>{inner::Means{}, inner::Gaussian{}, inner::Exact{},
                                                  inner::UpperBound{}}) {
      const double cost = *exact_otdd(a, b, method).cost;
      EXPECT_LT(std::exchange(below, cost), cost) << method.index();
    }
    const auto distance = [](const Dataset& x, const Dataset& y) {
      return *exact_otdd(x, y, inner::Exact{}).distance;
    };
    const std::array sides = {distance(a, b), distance(b, c), distance(c, a)};
    EXPECT_LE(2 * std::ranges::max(sides), sides[0] + sides[1] + sides[2]);
  }
}

TEST(InnerOnRanks, ReportsItsDefaultsAndRefusesAnEpsilonLostInRounding) {
  const Dataset a = share_of(mixture({.rows = 30, .seed = 1}));
  const Dataset b = share_of(mixture({.rows = 30, .seed = 2}));
  const Result result = otdd(a, b, {.p = 1, .inner = inner::Sinkhorn{}}, {.comm = world()});
  const std::map resolved(result.resolved_options.begin(), result.resolved_options.end());
  EXPECT_EQ(resolved.at("inner-p"), 1);
  EXPECT_NEAR(resolved.at("inner-epsilon"), 1e-3 * *result.scale / 2, 1e-12);
  EXPECT_THROW(otdd(a, b, {.inner = inner::Sinkhorn{.epsilon = 1e-20}}, {.comm = world()}),
               InputError);
}

}  // namespace
}  // namespace otdist::testing
