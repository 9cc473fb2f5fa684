#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

#include "otdist/otdist.hpp"
#include "support/datasets.hpp"
#include "support/dense_reference.hpp"

namespace otdist::testing {
namespace {

using Values = std::vector<double>;

Context on_world() { return {.comm = world()}; }

const std::vector<std::int64_t>& classes_of(const Dataset& dataset) {
  return std::get<std::vector<std::int64_t>>(dataset.labels);
}

DenseProblem feature_costs(const Dataset& a, const Dataset& b, double p) {
  return dense_problem(a, b, {.p = p, .label_weight = 0, .inner = inner::Means{}});
}

double conditional_entropy(const Dataset& a, const Dataset& b, const Values& plan) {
  std::map<std::pair<std::int64_t, std::int64_t>, double> joint;
  std::map<std::int64_t, double> given;
  for (std::size_t k = 0; k < plan.size(); ++k) {
    const std::int64_t from = classes_of(a)[k / b.features.rows];
    joint[{from, classes_of(b)[k % b.features.rows]}] += plan[k];
    given[from] += plan[k];
  }
  double entropy = 0;
  for (const auto& [pair, mass] : joint) {
    if (mass > 0) entropy -= mass * std::log(mass / given[pair.first]);
  }
  return entropy;
}

TEST(OtceOnRanks, MatchesTheDensePlanWhetherItIsListedOrNot) {
  struct Case {
    std::size_t rows, width, classes;
    double p;
    std::optional<double> epsilon;
  };
  for (const Case& c : {Case{90, 30, 5, 1, {}}, Case{400, 2, 150, 1, 0.5}, Case{400, 1, 4, 1, {}},
                        Case{400, 30, 7, 2, 40}}) {
    const Dataset a = mixture({.rows = 80, .width = c.width, .classes = 6, .weighted = true});
    const Dataset b = mixture({.rows = c.rows, .width = c.width, .classes = c.classes, .seed = 1});
    const Result result =
        otce(share_of(b), share_of(a),
             {.p = c.p, .coefficients = {2, 3, 5}, .solver = {.epsilon = c.epsilon}}, on_world());
    const DenseSolution dense = dense_entropic(feature_costs(b, a, c.p), *result.epsilon);
    EXPECT_NEAR(*result.task_difference, conditional_entropy(b, a, dense.plan), 1e-3);
    EXPECT_NEAR(*result.domain_difference, dense.linear_cost, 1e-3 * dense.linear_cost);
    EXPECT_DOUBLE_EQ(*result.score,
                     2 * *result.domain_difference + 3 * *result.task_difference + 5);
  }
}

// With a class for each row, the entropy feels the plan's lightest entries.
TEST(OtceOnRanks, EntropyOfTinyClassesIsNotRaisedByIntegerProducts) {
  const Dataset a = mixture({.rows = 120, .width = 300, .classes = 120, .seed = 1});
  const Dataset b = mixture({.rows = 120, .width = 300, .classes = 120, .seed = 2});
  const Result result = f_otce(share_of(a), share_of(b), {.p = 2}, on_world());
  const DenseSolution dense = dense_entropic(feature_costs(a, b, 2), *result.epsilon);
  EXPECT_NEAR(*result.task_difference, conditional_entropy(a, b, dense.plan), 1e-3);
}

TEST(OtceOnRanks, IsZeroWhereSourceLabelsDecideTheTargetsAndLogTwoWhereTheyHalveThem) {
  const Dataset fine = mixture({.rows = 80, .classes = 4, .separation = 100});
  Dataset coarse = fine;
  for (std::int64_t& label : std::get<std::vector<std::int64_t>>(coarse.labels)) label /= 2;
  const OtceOptions exact{.solver = {.outer = Outer::exact}};
  EXPECT_NEAR(*f_otce(share_of(fine), share_of(coarse), exact, on_world()).score, 0, 1e-9);
  EXPECT_NEAR(*f_otce(share_of(coarse), share_of(fine), {}, on_world()).score, -std::log(2), 1e-3);
}

TEST(OtceOnRanks, JointFormUsesThePlanOfTheDatasetCost) {
  const Dataset a = mixture({.rows = 50, .classes = 5});
  const Dataset b = mixture({.rows = 70, .classes = 4, .seed = 1});
  const Result result = jc_otce(share_of(a), share_of(b), {.gamma = 0.8}, on_world());
  const DenseSolution dense = dense_entropic(
      dense_problem(a, b, {.feature_weight = 0.8, .label_weight = 0.2}), *result.epsilon);
  EXPECT_NEAR(*result.score, -conditional_entropy(a, b, dense.plan), 1e-3);
}

TEST(JdotOnRanks, ChargesTheLabelWeightForEachRelabelledRow) {
  const Dataset a = mixture({.rows = 40, .width = 30, .scale = 100});
  Dataset b = a;
  auto& labels = std::get<std::vector<std::int64_t>>(b.labels);
  for (std::size_t row = 0; row < 10; ++row) labels[row] = (labels[row] + 1) % 3;
  const Result result = jdot(share_of(a), share_of(b),
                             {.label_weight = 8, .solver = {.outer = Outer::exact}}, on_world());
  EXPECT_NEAR(*result.cost, 2, 1e-3);
  EXPECT_NEAR(*result.label_cost, 2, 1e-6);
}

TEST(RegressionOnRanks, MatchesTheDenseCostAtAnyPower) {
  const Dataset a = mixture({.rows = 90, .weighted = true, .doubles = false});
  const Dataset b = mixture({.rows = 70, .seed = 1, .doubles = false});
  const Values y = values_of(mixture({.rows = 90, .width = 1, .seed = 2, .shift = 1e6}));
  const Values z = values_of(mixture({.rows = 70, .width = 1, .seed = 3, .shift = 1e6}));
  const auto with_targets = [](Dataset dataset, const Values& targets) {
    dataset.labels = targets;
    return share_of(dataset);
  };
  for (const auto& [p, feature_weight] : {std::pair(2.0, 0.5), {1, 1}, {1.5, 2}, {3, 0}}) {
    const Result result =
        otdd(with_targets(a, y), with_targets(b, z),
             {p, feature_weight, 3, inner::Continuous{}, {.debias = false}}, on_world());
    DenseProblem problem = feature_costs(a, b, p);
    Values gaps;
    for (std::size_t k = 0; k < problem.costs.size(); ++k) {
      gaps.push_back(3 * std::pow(std::abs(y[k / z.size()] - z[k % z.size()]), p));
      problem.costs[k] = feature_weight * problem.costs[k] + gaps[k];
    }
    const DenseSolution dense = dense_entropic(problem, *result.epsilon);
    EXPECT_LE(*result.lower_bound, dense.cost * (1 + 1e-7)) << p;
    EXPECT_GE(*result.upper_bound, dense.cost * (1 - 1e-7)) << p;
    EXPECT_NEAR(*result.label_cost,
                std::inner_product(gaps.begin(), gaps.end(), dense.plan.begin(), 0.0),
                3e-3 * dense.linear_cost);
    const OtddOptions debiased{p, feature_weight, {}, inner::Continuous{}};
    EXPECT_EQ(otdd(with_targets(a, y), with_targets(a, y), debiased, on_world()).cost, 0);
  }
}

double dense_mmd(const Dataset& a, const Dataset& b, double scale) {
  const auto term = [&](const Dataset& x, const Dataset& y) {
    const DenseProblem problem = feature_costs(x, y, 2);
    long double sum = 0;
    for (std::size_t k = 0; k < problem.costs.size(); ++k) {
      sum += problem.a[k / problem.b.size()] * problem.b[k % problem.b.size()] *
             std::exp(-problem.costs[k] / scale);
    }
    return sum;
  };
  return static_cast<double>(term(a, a) + term(b, b) - 2 * term(a, b));
}

TEST(MmdOnRanks, KeepsFourDigitsHoweverNearlyItsTermsCancel) {
  for (const std::size_t width : {2, 40}) {
    for (const double shift : {100.0, 2.0, 0.3, 1e-3}) {
      const Dataset a = mixture({.rows = 150, .width = width, .weighted = true});
      const Dataset b = mixture({.rows = 150, .width = width, .shift = shift, .weighted = true});
      const Result result = mmd(share_of(a), share_of(b), {}, on_world());
      const double expected = dense_mmd(a, b, *result.scale);
      EXPECT_NEAR(*result.cost, expected, 1e-4 * expected);
      EXPECT_LE(*result.lower_bound, expected);
      EXPECT_GE(*result.upper_bound, expected);
    }
  }
}

TEST(MmdOnRanks, BoundsHoldAfterOneRoundOfIntegerSums) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    const std::size_t width = 24 + 25 * seed;
    Dataset a = mixture({.rows = 90, .width = width, .seed = seed, .weighted = seed % 2 == 0});
    if (seed % 3 == 0) {  // Equal rows must not round alike.
      std::vector<std::size_t> repeated(90);
      for (std::size_t row = 0; row < repeated.size(); ++row) repeated[row] = row % 3;
      a = rows_of(a, repeated);
    }
    const Dataset b =
        mixture({.rows = 70 + seed, .width = width, .seed = 20 + seed, .doubles = false});
    const Result result = mmd(share_of(a), share_of(b), {}, on_world());
    const double expected = dense_mmd(a, b, *result.scale);
    EXPECT_EQ(result.run.passes, 3) << seed;
    EXPECT_LE(*result.lower_bound, expected) << seed;
    EXPECT_GE(*result.upper_bound, expected) << seed;
  }
}

TEST(MmdOnRanks, IsExactlyZeroAgainstItselfInAnyOrder) {
  const Dataset a = mixture({.rows = 150, .width = 40, .shift = 1e4, .weighted = true});
  std::vector<std::size_t> order(150);
  std::iota(order.rbegin(), order.rend(), 0);
  EXPECT_EQ(mmd(share_of(a), share_of(rows_of(a, order)), {}, on_world()).cost, 0);
}

TEST(GromovOnRanks, IsZeroForTheSameShapeInAnotherSpace) {
  const Dataset flat = mixture({.rows = 60, .width = 2});
  const Values x = values_of(flat);
  Values lifted;
  for (std::size_t k = x.size(); k > 0; k -= 2) {
    lifted.insert(lifted.end(), {0.6 * x[k - 2] + 7, -x[k - 1], 0.8 * x[k - 2]});
  }
  const Dataset space{.features = Features::own(lifted, 3)};
  EXPECT_EQ(gromov(share_of(flat), share_of(space), {}, on_world()).cost, 0);
}

TEST(GromovOnRanks, CostsTheFourthMomentOfDistancesAgainstAScaledCopyOrAPoint) {
  const Dataset a = mixture({.rows = 50, .width = 3, .weighted = true});
  const DenseProblem own = feature_costs(a, a, 4);
  double moment = 0;
  for (std::size_t k = 0; k < own.costs.size(); ++k) {
    moment += own.a[k / 50] * own.b[k % 50] * own.costs[k];
  }
  const Dataset doubled = mixture({.rows = 50, .width = 3, .scale = 2, .weighted = true});
  EXPECT_NEAR(*gromov(share_of(a), share_of(doubled), {}, on_world()).cost, 9 * moment,
              1e-6 * moment);
  const Result point = gromov(share_of(mixture({.rows = 1})), share_of(a), {}, on_world());
  EXPECT_NEAR(*point.distance, std::pow(moment, 0.25), 1e-9);
  EXPECT_NE(point.notes.back().find("local minimum"), std::string::npos);
}

TEST(GromovOnRanks, TakesTheSameStepsWithFewerRowsThanFeatures) {
  const auto widened = [](Dataset dataset) {
    const Values narrow = values_of(dataset);
    const std::size_t width = dataset.features.width;
    Values wide(dataset.features.rows * 50);
    for (std::size_t k = 0; k < narrow.size(); ++k) wide[k / width * 50 + k % width] = narrow[k];
    dataset.features = Features::own(wide, 50);
    return share_of(dataset);
  };
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const Dataset a = mixture({.rows = 2 + 16 * seed, .width = 9, .seed = seed});
    const Dataset b = mixture({.rows = 5, .width = 4, .seed = 5 + seed, .weighted = true});
    const double expected = *gromov(a, b).cost;
    EXPECT_NEAR(*gromov(widened(a), widened(b), {}, on_world()).cost, expected, 1e-6 * expected);
    EXPECT_NEAR(*gromov(widened(b), widened(a), {}, on_world()).cost, expected, 1e-6 * expected);
    EXPECT_EQ(gromov(widened(a), widened(a), {}, on_world()).cost, 0);
  }
}

TEST(GromovOnRanks, DescendsToOneMinimumOnAnyRanks) {
  const Dataset a = mixture({.rows = 70, .width = 5});
  const Dataset b = mixture({.rows = 45, .width = 3, .seed = 1, .weighted = true});
  const Result alone = gromov(a, b);
  EXPECT_TRUE(alone.converged);
  EXPECT_NEAR(*gromov(share_of(b), share_of(a), {}, on_world()).cost, *alone.cost,
              1e-4 * *alone.cost);
  const Result first_step = gromov(a, b, {.max_iterations = 1});
  EXPECT_FALSE(first_step.converged);
  EXPECT_GT(*first_step.cost, *alone.cost);
}

}  // namespace
}  // namespace otdist::testing
