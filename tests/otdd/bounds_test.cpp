#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "core/random.hpp"
#include "otdist/measures.hpp"
#include "support/datasets.hpp"
#include "support/dense_reference.hpp"

namespace otdist::testing {
namespace {

/// Checks the result on all ranks against the dense definition.
void expect_certified(const Dataset& a, const Dataset& b, const OtddOptions& options) {
  std::vector results = {otdd(share_of(a), share_of(b), options, {.comm = world()})};
  // Without memory to spare, one rank cannot store a small problem either.
  if (world().size() == 1) results.push_back(otdd(a, b, options, {.memory = 1 << 20}));
  if (world().rank() > 0) return;
  const auto term = [&](const Dataset& x, const Dataset& y) {
    return dense_entropic(dense_problem(x, y, options), *results[0].epsilon);
  };
  const DenseSolution cross = term(a, b);
  const double truth =
      cross.cost - (options.solver.debias ? (term(a, a).cost + term(b, b).cost) / 2 : 0);
  const double width =
      options.solver.tolerance.value_or(1e-4) * std::min(cross.cost, *results[0].scale);
  const double reference_error = 1e-11 * cross.cost;
  for (const Result& result : results) {
    EXPECT_TRUE(result.converged);
    EXPECT_LE(*result.lower_bound, std::max(truth, 0.0) + reference_error);
    EXPECT_GE(*result.upper_bound, truth - reference_error);
    EXPECT_LE(*result.upper_bound - *result.lower_bound, width);
    EXPECT_NEAR(*result.linear_cost, cross.linear_cost, 1e-3 * cross.linear_cost);
  }
}

struct Regime {
  std::string name;
  Mixture a;
  Mixture b;
  OtddOptions options;
};

void PrintTo(const Regime& regime, std::ostream* out) { *out << regime.name; }

constexpr Mixture kWideA{.rows = 400, .width = 40, .seed = 1, .separation = 0.5, .doubles = false};
constexpr Mixture kWideB{.rows = 150, .width = 40, .classes = 4, .seed = 2, .separation = 0.5};
constexpr Mixture kFlatA{.rows = 600, .width = 2, .seed = 3};
constexpr Mixture kFlatB{.rows = 280, .width = 2, .classes = 2, .seed = 4};

class BoundsOnRanks : public ::testing::TestWithParam<Regime> {};

TEST_P(BoundsOnRanks, HoldTheDenseAnswer) {
  OtddOptions options = GetParam().options;
  // The dense self terms of the larger datasets would take most of the time.
  options.solver.debias = options.solver.debias && GetParam().a.rows <= 400;
  expect_certified(mixture(GetParam().a), mixture(GetParam().b), options);
}

INSTANTIATE_TEST_SUITE_P(
    Regimes, BoundsOnRanks,
    ::testing::Values(
        Regime{"Wide", kWideA, kWideB, {}}, Regime{"Flat", kFlatA, kFlatB, {}},
        Regime{"StoredInIntegers",
               {.rows = 90, .width = 300, .seed = 1, .weighted = true},
               {.rows = 70, .width = 300, .seed = 2},
               {.p = 1}},
        Regime{"OrderOne", kWideB, kWideA, {.p = 1}},
        Regime{"FractionalOrder", kFlatA, kFlatB, {.p = 2.7}},
        Regime{"LargeEpsilon", kWideA, kWideB, {.solver = {.epsilon = 40}}},
        Regime{"HugeEpsilon", kFlatA, kFlatB, {.solver = {.epsilon = 1e4}}},
        Regime{"SmallEpsilon", kWideA, kWideB, {.solver = {.epsilon = 2e-3}}},
        Regime{"TightTolerance", kWideA, kWideB, {.solver = {.tolerance = 1e-8}}},
        Regime{"Float64", kFlatA, kFlatB, {.solver = {.precision = Precision::float64}}},
        Regime{"LabelsAlone", kWideA, kWideB, {.feature_weight = 0}},
        Regime{"FeaturesAlone", kFlatA, kFlatB, {.label_weight = 0}},
        Regime{"ManyClasses",
               {.rows = 700, .width = 6, .classes = 100, .seed = 5},
               {.rows = 270, .width = 6, .classes = 45, .seed = 6}},
        Regime{"OneRowPerClass",
               {.rows = 300, .width = 3, .classes = 300, .seed = 7},
               {.rows = 90, .width = 3, .classes = 90, .seed = 8}},
        Regime{"FarApart", kWideA, {.rows = 90, .width = 40, .seed = 9, .shift = 60}},
        Regime{"FarApartAtOrderThree",
               kWideA,
               {.rows = 90, .width = 40, .seed = 9, .shift = 10},
               {.p = 3}},
        Regime{"DistantClusters",
               {.rows = 500, .width = 30, .classes = 5, .seed = 10, .separation = 100},
               {.rows = 200, .width = 30, .classes = 5, .seed = 10, .separation = 100}},
        Regime{"Subsampled",
               kWideA,
               kWideB,
               {.solver = {.debias = false}, .data = {.a = {.max_samples = 7}}}}),
    ::testing::PrintToStringParamName());

TEST(RandomBoundsOnRanks, HoldTheDenseAnswer) {
  const std::array<Inner, 4> inners = {inner::Gaussian{}, inner::Diagonal{}, inner::Means{},
                                       inner::UpperBound{}};
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    RandomStream random(seed, 0);
    const std::size_t width = std::array<std::size_t, 4>{1, 3, 12, 50}[random.bits() % 4];
    const auto draw = [&] {
      return mixture({.rows = 6 + random.bits() % 140,
                      .width = width,
                      .classes = 1 + random.bits() % 6,
                      .seed = random.bits(),
                      .weighted = random.bits() % 2 == 0});
    };
    const Dataset a = draw();
    const Dataset b = draw();
    const double p = std::array{1.0, 1.5, 2.0, 2.0}[random.bits() % 4];
    const double epsilon = std::pow(10 * width, p / 2) * std::pow(10, -4 * random.uniform());
    expect_certified(a, b,
                     {.p = p,
                      .feature_weight = 0.1 + random.uniform(),
                      .label_weight = 3 * random.uniform(),
                      .inner = inners[seed % inners.size()],
                      .solver = {.epsilon = epsilon}});
  }
}

// At a small ε potentials move by thousands of it, and entries that had underflowed come back into
// play.
TEST(TinyProblems, BoundsHoldTheDenseAnswerWithUnevenWeights) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    RandomStream random(seed, 1);
    const std::size_t width = std::array<std::size_t, 4>{1, 1, 2, 30}[random.bits() % 4];
    const auto draw = [&] {
      Dataset dataset = mixture({.rows = 2 + random.bits() % (seed % 5 == 0 ? 120 : 8),
                                 .width = width,
                                 .classes = 1 + random.bits() % 2,
                                 .seed = random.bits()});
      for (std::size_t row = 0; row < dataset.features.rows; ++row)
        dataset.weights.push_back(std::exp(3 * random.normal()));
      return dataset;
    };
    const Dataset a = draw();
    const Dataset b = draw();
    const double p = std::array{1.0, 2.0, 3.0}[random.bits() % 3];
    const double epsilon = std::pow(10 * width, p / 2) * std::pow(10, -5 * random.uniform());
    expect_certified(a, b,
                     {.p = p,
                      .label_weight = seed % 2,
                      .solver = {.epsilon = epsilon, .debias = seed % 3 == 0}});
  }
}

// The cross term is then far below the scale, and rests on a single entry.
TEST(TinyProblems, BoundsHoldForADatasetAgainstItselfWithOneHeavyRow) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    RandomStream random(seed, 2);
    Dataset a = mixture({.rows = 7, .width = seed % 2 == 0 ? 1U : 30U, .seed = seed});
    for (int row = 0; row < 7; ++row) a.weights.push_back(row == 0 ? 1 : 1e-3 * random.uniform());
    const OtddOptions options{
        .p = seed % 4 == 1 ? 1.0 : 2.0, .label_weight = 0, .solver = {.debias = false}};
    const Result result = otdd(a, a, options, {.memory = 1 << 20});
    const double truth = dense_entropic(dense_problem(a, a, options), *result.epsilon).cost;
    EXPECT_LE(*result.lower_bound, truth * (1 + 1e-7));
    EXPECT_GE(*result.upper_bound, truth * (1 - 1e-7));
  }
}

TEST(TinyProblems, ConvergeWithinAsManyIterationsAsTheyReport) {
  const Dataset a = mixture({.rows = 100, .width = 8, .seed = 1});
  const Dataset b = mixture({.rows = 100, .width = 8, .seed = 2});
  for (const Outer outer : {Outer::sinkhorn, Outer::exact}) {
    OtddOptions options{.solver = {.outer = outer, .debias = false}};
    options.solver.max_iterations = otdd(a, b, options).run.iterations + 1;
    EXPECT_TRUE(otdd(a, b, options).converged);
  }
}

TEST(TinyProblems, LinearCostAllowsForMarginalErrorsAtLightOutliers) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const auto with_outlier = [&](std::uint64_t key) {
      RandomStream random(seed, key);
      std::vector<double> values(120);
      for (double& value : values) value = random.normal();
      for (double& value : std::span(values).first(8)) value *= 1e5;
      Dataset dataset{Features::own(std::move(values), 4), std::vector<std::int64_t>(30)};
      for (int row = 0; row < 30; ++row) dataset.weights.push_back(std::exp(6 * random.normal()));
      return dataset;
    };
    const Dataset a = with_outlier(0);
    const Dataset b = with_outlier(1);
    OtddOptions options{.p = 1, .label_weight = 0, .solver = {.debias = false}};
    const double linear = *otdd(a, b, options).linear_cost;
    options.solver.tolerance = 1e-9;
    EXPECT_NEAR(linear, *otdd(a, b, options).linear_cost, 2e-4 * linear);
  }
}

TEST(StoppedEarlyOnRanks, BoundsStillHoldTheDenseAnswer) {
  const Dataset a = mixture(kWideA);
  const Dataset b = mixture(kWideB);
  for (const std::int64_t limit : {1, 30}) {
    const OtddOptions options{.solver = {.debias = false, .max_iterations = limit}};
    const Result result = otdd(share_of(a), share_of(b), options, {.comm = world()});
    const double truth = dense_entropic(dense_problem(a, b, options), *result.epsilon).cost;
    EXPECT_FALSE(result.converged);
    EXPECT_LE(*result.lower_bound, truth);
    EXPECT_GE(*result.upper_bound, truth);
    EXPECT_TRUE(std::isfinite(*result.upper_bound));
  }
}

}  // namespace
}  // namespace otdist::testing
