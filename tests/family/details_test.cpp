#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "otdist/otdist.hpp"
#include "parallel/collectives.hpp"
#include "support/datasets.hpp"
#include "support/dense_reference.hpp"

namespace otdist::testing {
namespace {

using Values = std::vector<double>;

constexpr std::size_t kClassesA = 3;
constexpr std::size_t kClassesB = 5;

double misplaced(const Values& x, const Values& y) {
  EXPECT_EQ(x.size(), y.size());
  double sum = 0;
  for (std::size_t k = 0; k < std::min(x.size(), y.size()); ++k) sum += std::abs(x[k] - y[k]);
  return sum;
}

/// A's potential follows, up to a constant, from any one column of the plan.
Values potential_of(const DenseProblem& problem, const Values& plan, const Values& columns,
                    double epsilon) {
  Values rows;
  for (std::size_t i = 0; i < problem.a.size(); ++i) {
    const double* row = &plan[i * columns.size()];
    const auto j = static_cast<std::size_t>(std::max_element(row, row + columns.size()) - row);
    rows.push_back(problem.costs[i * columns.size() + j] - columns[j] +
                   epsilon * std::log(row[j] / problem.a[i] / problem.b[j]));
  }
  const double mean = std::inner_product(rows.begin(), rows.end(), problem.a.begin(), 0.0);
  for (double& value : rows) value -= mean;
  return rows;
}

void expect_details_of_the_dense_plan(std::size_t rows_a, std::size_t rows_b, double epsilon) {
  const Dataset a = mixture({.rows = rows_a, .classes = kClassesA, .weighted = true});
  const Dataset b = mixture({.rows = rows_b, .classes = kClassesB, .seed = 1});
  const OtddOptions options{.solver = {.epsilon = epsilon, .debias = false, .tolerance = 1e-6}};
  const Result result = otdd(share_of(a), share_of(b), options,
                             {.comm = world(), .details = {.plan = true, .all_label_pairs = true}});
  const DenseProblem problem = dense_problem(a, b, options);
  const DenseSolution dense = dense_entropic(problem, epsilon);
  const Details& details = *result.details;

  std::array<Values, 2> shares = {Values(rows_a), Values(rows_b)};
  Values joint(kClassesA * kClassesB);
  for (std::size_t k = 0; k < dense.plan.size(); ++k) {
    shares[0][k / rows_b] += dense.plan[k] * problem.costs[k];
    shares[1][k % rows_b] += dense.plan[k] * problem.costs[k];
    joint[k / rows_b % kClassesA * kClassesB + k % rows_b % kClassesB] += dense.plan[k];
  }
  for (std::size_t side = 0; side < 2; ++side) {
    EXPECT_LT(misplaced(all_join(world(), details.sides[side].cost_share), shares[side]),
              1e-3 * dense.linear_cost);
  }
  const Values columns = all_join(world(), details.sides[1].potential);
  EXPECT_LT(misplaced(all_join(world(), details.sides[0].potential),
                      potential_of(problem, dense.plan, columns, epsilon)),
            0.01 * epsilon * static_cast<double>(rows_a));

  Values masses;
  double label_cost = 0;
  for (const ClassPair& pair : all_join(world(), details.class_pairs)) {
    EXPECT_EQ(pair.a * kClassesB + pair.b, masses.size());
    label_cost += joint[masses.size()] * pair.distance * pair.distance;
    masses.push_back(pair.mass);
  }
  EXPECT_LT(misplaced(masses, joint), 1e-3);
  EXPECT_NEAR(*result.label_cost, label_cost, 1e-3 * dense.linear_cost);

  Values plan(dense.plan.size());
  for (const PlanEntry& entry : all_join(world(), details.plan)) {
    plan[static_cast<std::size_t>(entry.row) * rows_b + static_cast<std::size_t>(entry.column)] +=
        entry.mass;
  }
  EXPECT_LT(misplaced(plan, dense.plan), 0.01);
  EXPECT_LE(details.history.back().lower, dense.cost * (1 + 1e-7));
}

TEST(DetailsOnRanks, MatchASharpPlan) { expect_details_of_the_dense_plan(50, 70, 0.3); }

TEST(DetailsOnRanks, MatchAPlanTooDenseToList) { expect_details_of_the_dense_plan(700, 130, 60); }

TEST(DetailsOnRanks, NameTheExtremesAmongPairsThatCarryMass) {
  const std::vector<std::string> names = {"x", "y", "z"};
  const Dataset a{.features = Features::own(Values{0, 100, 200}, 1), .labels = names};
  const Dataset b{.features = Features::own(Values{203, 101, 5}, 1), .labels = names};
  const Result result = otdd(share_of(a), share_of(b), {}, {.comm = world()});
  EXPECT_EQ(result.details, nullptr);
  EXPECT_EQ(result.closest_classes->a + result.closest_classes->b, "yy");
  EXPECT_EQ(result.farthest_classes->a + result.farthest_classes->b, "xz");
  EXPECT_NEAR(result.farthest_classes->distance, 5, 1e-3);
  EXPECT_NEAR(result.farthest_classes->mass, 1.0 / 3, 1e-4);
  EXPECT_NEAR(*result.label_cost, 35.0 / 3, 0.01);
}

TEST(DetailsOnRanks, DescribeTheIndependentPlanBetweenConstantDatasets) {
  const Dataset a = mixture({.rows = 6, .classes = 2, .scale = 0});
  const Dataset b = mixture({.rows = 9, .classes = 3, .shift = 1, .scale = 0});
  const Result result =
      otce(share_of(a), share_of(b), {}, {.comm = world(), .details = {.plan = true}});
  EXPECT_NEAR(*result.task_difference, std::log(3), 1e-6);
  const std::vector<PlanEntry> plan = all_join(world(), result.details->plan);
  EXPECT_EQ(plan.size(), 54);
  for (const PlanEntry& entry : plan) EXPECT_NEAR(entry.mass, 1.0 / 54, 1e-6);
}

}  // namespace
}  // namespace otdist::testing
