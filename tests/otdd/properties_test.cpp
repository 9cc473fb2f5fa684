#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "data/prepare.hpp"
#include "labels/label_distances.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

constexpr Mixture kA{.rows = 330, .width = 30, .seed = 1, .weighted = true};
constexpr Mixture kB{.rows = 270, .width = 30, .classes = 5, .seed = 2};

Result otdd_on_ranks(const Dataset& a, const Dataset& b, const OtddOptions& options = {}) {
  const Result result = otdd(share_of(a), share_of(b), options, {.comm = world()});
  EXPECT_TRUE(result.converged);
  return result;
}

/// Both intervals hold one true value, so they must meet.
void expect_same_cost(const Result& x, const Result& y, double factor = 1) {
  EXPECT_LE(*x.lower_bound * factor, *y.upper_bound);
  EXPECT_LE(*y.lower_bound, *x.upper_bound * factor);
}

Dataset shuffled(const Dataset& dataset) {
  std::vector<std::size_t> order(dataset.features.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  return rows_of(dataset, order);
}

Dataset points(std::vector<double> values, std::vector<std::int64_t> labels) {
  return {.features = Features::own(std::move(values), 1), .labels = std::move(labels)};
}

TEST(OtddOnRanks, TwoPointsCostTheirDistanceTwice) {
  // Once as features and once as labels.
  for (const double p : {1.0, 2.0, 3.0}) {
    const Result result = otdd_on_ranks(points({1}, {0}), points({4}, {7}), {.p = p});
    EXPECT_NEAR(*result.cost, 2 * std::pow(3, p), 1e-8);
  }
}

TEST(OtddOnRanks, TwoByTwoHasItsClosedForm) {
  // Costs 0 on the diagonal and 1 off it give −ε log((1 + e^(−1/ε)) / 2).
  const Dataset pair = points({0, 1}, {0, 0});
  const double epsilon = 0.7;
  const Result result =
      otdd_on_ranks(pair, pair, {.solver = {.epsilon = epsilon, .debias = false}});
  const double truth = -epsilon * std::log((1 + std::exp(-1 / epsilon)) / 2);
  EXPECT_LE(*result.lower_bound, truth);
  EXPECT_GE(*result.upper_bound, truth);
}

TEST(OtddOnRanks, SinkhornDivergenceOfATranslationIsItsSquaredLength) {
  for (const std::size_t width : {2, 64}) {
    const Mixture here{.rows = 3000, .width = width, .classes = 0};
    Mixture there = here;
    there.shift = 0.5;
    const Result result =
        sinkhorn(share_of(mixture(here)), share_of(mixture(there)), {}, {.comm = world()});
    EXPECT_TRUE(result.converged);
    EXPECT_LE(*result.lower_bound, 0.25 * static_cast<double>(width));
    EXPECT_GE(*result.upper_bound, 0.25 * static_cast<double>(width));
  }
}

TEST(OtddOnRanks, IsExactlyZeroFromItselfInAnyOrder) {
  for (const Mixture& recipe : {kA, Mixture{.rows = 900, .width = 2}}) {
    const Dataset dataset = mixture(recipe);
    for (const double p : {1.0, 2.0}) {
      EXPECT_EQ(*otdd_on_ranks(dataset, shuffled(dataset), {.p = p}).distance, 0);
    }
  }
}

TEST(OtddOnRanks, IgnoresSidesRowOrderLabelNamesAndRankCount) {
  const Dataset a = mixture(kA);
  const Dataset b = mixture(kB);
  const Result alone = otdd(a, b);
  EXPECT_GT(*alone.lower_bound, 0);
  expect_same_cost(alone, otdd_on_ranks(b, a));
  Dataset renamed = shuffled(a);
  for (std::int64_t& label : std::get<std::vector<std::int64_t>>(renamed.labels)) label *= -37;
  expect_same_cost(alone, otdd_on_ranks(renamed, b));
}

TEST(OtddOnRanks, IgnoresAShiftAndFollowsAScaling) {
  const auto moved = [](double scale, double shift, const OtddOptions& options) {
    Mixture a = kA;
    Mixture b = kB;
    a.scale = b.scale = scale;
    a.shift = b.shift = shift;
    return otdd_on_ranks(mixture(a), mixture(b), options);
  };
  for (const auto& [p, outer] :
       {std::pair(1.0, Outer::sinkhorn), {2.0, Outer::sinkhorn}, {2.0, Outer::exact}}) {
    const OtddOptions options{.p = p, .solver = {.outer = outer}};
    const Result plain = moved(1, 0, options);
    expect_same_cost(plain, moved(1, 1e6, options));
    expect_same_cost(plain, moved(1e-40, 0, options), std::pow(1e-40, p));
    expect_same_cost(plain, moved(1e40, 0, options), std::pow(1e40, p));
  }
}

TEST(OtddOnRanks, RepeatingRowsChangesNothing) {
  const Dataset a = mixture({.rows = 20, .width = 30});
  std::vector<std::size_t> repeats(1000);
  for (std::size_t k = 0; k < repeats.size(); ++k) repeats[k] = k % 20;
  const Dataset b = mixture(kB);
  expect_same_cost(otdd(a, b), otdd_on_ranks(rows_of(a, repeats), b));
}

TEST(OtddOnRanks, ConvergesWithTwinsFarOutAndVanishingWeights) {
  Dataset a = mixture(kA);
  std::vector<double> values = values_of(a);
  std::fill_n(values.begin(), 2 * kA.width, 9999);
  a.features = Features::own(values, kA.width);
  for (std::size_t row = 2; row < 30; ++row) a.weights[row] = std::pow(1e-10, row);
  a.weights[0] = a.weights[1] = 1e-3;
  const Dataset b = mixture(kB);
  expect_same_cost(otdd(a, b, {.solver = {.precision = Precision::float64}}), otdd_on_ranks(a, b));
}

TEST(OtddOnRanks, SolvesOnlyTheLabelPairsThatCanMatter) {
  const Mixture a{.rows = 1200, .width = 4, .classes = 120, .seed = 1, .separation = 5};
  Mixture b = a;
  b.seed = 2;
  EXPECT_LT(otdd_on_ranks(mixture(a), mixture(b)).run.label_pairs_solved, 120 * 120 / 4);
}

TEST(OtddOnRanks, SolvesFewPairsOfTinyClassesInManyDimensions) {
  // Diagonal bounds rule out hardly any of these.
  const Mixture a{.rows = 1800, .width = 64, .classes = 600, .seed = 1, .separation = 0.3};
  const Mixture b{
      .rows = 1900, .width = 64, .classes = 500, .seed = 2, .separation = 0.3, .weighted = true};
  const Dataset x = mixture(a);
  const Dataset y = mixture(b);
  const OtddOptions options{.solver = {.debias = false}};
  const Result result = otdd_on_ranks(x, y, options);
  EXPECT_LT(result.run.label_pairs_solved, 600 * 500 / 5);

  otdist::Run run({.comm = world()});
  const PreparedPair data =
      prepare(share_of(x), share_of(y), {}, {.labels = LabelUse::classes}, run);
  const auto cross = class_distances(data.a.all, data.b.all, inner::Gaussian{},
                                     {.relative = 1e-8, .absolute = 1}, run)
                         .cross;
  const std::vector<std::uint32_t> labels = {0, 7, 123, 450, 499};
  const ThinFactors rows = cross->thin_factors(Side::row, labels);
  const ThinFactors columns = cross->thin_factors(Side::column, labels);
  const std::vector<std::size_t> places = {0, 1, 2, 3, 4};
  const std::vector<double> bounds = thin_bounds(rows, places, columns, places);
  std::vector<LabelPair> pairs(bounds.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) pairs[k] = {labels[k / 5], labels[k % 5]};
  const std::vector<Interval> solved = cross->solve(pairs);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    EXPECT_LE(bounds[k], solved[k].upper);
    EXPECT_GT(bounds[k], 0.9 * solved[k].lower);
  }
}

TEST(OtddOnRanks, StopsOnAllRanksWhenOneIsAsked) {
  int polls = 0;
  const Context context{.comm = world(),
                        .stop_requested = [&] { return world().rank() == 0 && ++polls > 5; }};
  EXPECT_THROW(otdd(share_of(mixture(kA)), share_of(mixture(kB)), {}, context), Stopped);
}

TEST(OtddOnRanks, RefusesCostsThatFloat64CannotHold) {
  const Dataset huge = mixture({.scale = 1e40});
  EXPECT_THROW(otdd_on_ranks(huge, huge, {.p = 10}), InputError);
  const Dataset tiny = mixture({.scale = 1e-40});
  EXPECT_THROW(otdd_on_ranks(tiny, tiny, {.p = 10}), InputError);
}

}  // namespace
}  // namespace otdist::testing
