#include "otdist/measures.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "data/prepare.hpp"
#include "distance/slicing/moment_transform.hpp"
#include "otdist/error.hpp"
#include "solver/line.hpp"
#include "support/datasets.hpp"

namespace otdist {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using testing::Mixture;
using testing::mixture;
using testing::share_of;
using ::testing::ThrowsMessage;
using testing::world;

constexpr Mixture kFirst{.rows = 70, .width = 12, .seed = 1, .scale = 0.5};
constexpr Mixture kSecond{.rows = 45, .width = 12, .classes = 4, .seed = 2, .scale = 0.5};

Dataset changed(Mixture recipe, double shift, double scale, bool weighted = false) {
  recipe.shift = shift;
  recipe.scale *= scale;
  recipe.weighted = weighted;
  return mixture(recipe);
}

Result sliced_on_ranks(const Dataset& a, const Dataset& b, const SlicedOptions& options) {
  return sliced(share_of(a), share_of(b), options, {.comm = world()});
}

Result sotdd_on_ranks(const Dataset& a, const Dataset& b, const SotddOptions& options) {
  return sotdd(share_of(a), share_of(b), options, {.comm = world()});
}

/// The outer rows after one draw's map, straight from the definition.
Sample plain_line(const Prepared& data, const std::vector<float>& theta, const MomentDraw& draw) {
  const auto project = [&](const Sample& sample, std::size_t row) {
    return sample.rows.visit(
        row, [&](const auto* x) { return std::inner_product(theta.begin(), theta.end(), x, 0.0); });
  };
  const Sample& all = data.all;
  std::vector<double> shifts(all.classes.count());
  for (std::size_t row = 0; row < all.rows.size(); ++row) {
    const double share = all.weights[row] / all.classes.masses[all.labels[row]];
    for (std::size_t l = 1; l < draw.psi.size(); ++l) {
      const auto order = static_cast<double>(draw.orders[l]);
      shifts[all.labels[row]] +=
          share * draw.psi[l] * std::pow(project(all, row), order) / std::tgamma(order + 1);
    }
  }
  Buffer<double> points(data.outer.rows.size());
  for (std::size_t row = 0; row < points.size(); ++row) {
    points[row] = draw.psi[0] * project(data.outer, row) + shifts[data.outer.labels[row]];
  }
  return {.rows = Rows(std::move(points), 1), .weights = data.outer.weights};
}

/// For `sliced`, `moments` is false.
void expect_definition(const Result& result, const Dataset& a, const Dataset& b,
                       const SotddOptions& options, bool moments) {
  Run run;
  const PreparedPair pair = prepare(a, b, options.data, {.labels = LabelUse::classes}, run);
  const Directions directions = Directions::choose(options.projection, a.origin, b.origin,
                                                   a.features.width, options.data.seed);
  const auto count = static_cast<double>(options.projections);
  double mean = 0;
  double mean_square = 0;
  for (std::size_t number = 0; std::cmp_less(number, options.projections); ++number) {
    std::vector<float> theta(directions.width());
    directions.draw(number, theta.data());
    MomentDraw draw(options, number);
    if (!moments) draw.psi = {1};
    const double cost =
        solve_line({}, plain_line(pair.a, theta, draw), plain_line(pair.b, theta, draw), options.p)
            .cost;
    mean += cost / count;
    mean_square += cost * cost / count;
  }
  EXPECT_NEAR(*result.cost / mean, 1, 2e-5);
  EXPECT_NEAR(*result.distance / std::pow(mean, 1 / options.p), 1, 2e-5);
  EXPECT_NEAR(*result.standard_error / std::sqrt((mean_square - mean * mean) / (count - 1)), 1,
              1e-4);
}

TEST(SlicedOnRanks, FollowsItsDefinition) {
  for (const bool weighted : {false, true}) {
    const Dataset a = changed(kFirst, 0, 1, weighted);
    const Dataset b = mixture(kSecond);
    for (const double p : {1.0, 2.0, 3.5}) {
      expect_definition(sliced_on_ranks(a, b, {.p = p, .projections = 30}), a, b,
                        {.p = p, .projections = 30}, false);
    }
  }
}

TEST(SlicedOnRanks, ATranslationCostsItsSquareOverTheWidth) {
  const Result result =
      sliced_on_ranks(mixture(kFirst), changed(kFirst, 3, 1), {.projections = 3000});
  EXPECT_NEAR(*result.cost, 9, 4 * *result.standard_error);
  EXPECT_LT(*result.standard_error, 0.3);
}

TEST(SlicedOnRanks, SeesATranslationBelowThePrecisionOfFloats) {
  const auto cost = [](double shift) {
    return *sliced_on_ranks(mixture(kFirst), changed(kFirst, shift, 1), {.projections = 20}).cost;
  };
  EXPECT_NEAR(cost(1e-9) / cost(1) * 1e18, 1, 1e-4);
}

TEST(SlicedOnRanks, OneFeatureGivesTheExactDistance) {
  const Dataset a{.features = Features::own(std::vector<double>{0, 1, 1e15}, 1)};
  const Dataset b{.features = Features::own(std::vector<double>{1e15, 1.003, 0}, 1)};
  const Result result = sliced_on_ranks(a, b, {.p = 1});
  EXPECT_NEAR(*result.cost, 0.001, 1e-15);
  EXPECT_EQ(result.standard_error, 0);
}

TEST(SlicedOnRanks, IgnoresACommonOffsetAndFollowsACommonScale) {
  const auto cost = [](double shift, double scale) {
    return *sliced_on_ranks(changed(kFirst, shift, scale), changed(kSecond, shift, scale),
                            {.projections = 20})
                .cost;
  };
  const double plain = cost(0, 1);
  EXPECT_NEAR(cost(1e6, 1) / plain, 1, 1e-6);
  EXPECT_NEAR(cost(0, 1e-25) / plain * 1e50, 1, 1e-6);
  EXPECT_NEAR(cost(0, 1e60) / plain * 1e-120, 1, 1e-6);
}

TEST(SlicedOnRanks, ADatasetIsAtZeroFromItselfInAnyOrder) {
  for (const Dataset& a : {mixture(kFirst), changed(kFirst, 1e6, 1, true), changed(kFirst, 0, 255),
                           changed(kFirst, 0, 1e-25), changed(kFirst, 0, 0)}) {
    const Dataset b = testing::reversed(a);
    for (const Result& result : {sliced_on_ranks(a, b, {.p = 3, .projections = 50}),
                                 sotdd_on_ranks(a, b, {.projections = 50}),
                                 sotdd_on_ranks(a, b, {.projections = 50, .moments = 100})}) {
      EXPECT_EQ(result.cost, 0);
      EXPECT_EQ(result.standard_error, 0);
    }
  }
}

TEST(SlicedOnRanks, SmallBatchesGiveTheSameDraws) {
  const Dataset a = share_of(mixture(kFirst));
  const Dataset b = share_of(mixture(kSecond));
  const Result whole = sliced(a, b, {.projections = 25}, {.comm = world()});
  const Result batched = sliced(a, b, {.projections = 25}, {.comm = world(), .memory = 16'000});
  EXPECT_NEAR(*batched.cost / *whole.cost, 1, 1e-6);
  EXPECT_NE(sliced(a, b, {.projections = 25, .data = {.seed = 1}}, {.comm = world()}).cost,
            whole.cost);
}

TEST(SlicedOnRanks, OneProjectionHasNoStandardError) {
  const Result result = sliced_on_ranks(mixture(kFirst), mixture(kSecond), {.projections = 1});
  EXPECT_FALSE(result.standard_error);
  EXPECT_THAT(result.notes, Contains(HasSubstr("no standard error")));
}

TEST(SlicedOnRanks, ConvolutionsNeedImages) {
  const auto run = [] {
    sliced_on_ranks(mixture(kFirst), mixture(kSecond), {.projection = Projection::conv});
  };
  EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("image axes")));
}

TEST(SlicedOnRanks, StopsOnRequest) {
  const Dataset a = share_of(mixture(kFirst));
  int polls = 0;
  const Context context{.comm = world(), .stop_requested = [&] { return ++polls > 3; }};
  EXPECT_THROW(sliced(a, a, {.projections = 1'000'000'000}, context), Stopped);
}

TEST(SotddOnRanks, FollowsItsDefinition) {
  Dataset a = changed(kFirst, 0.2, 1, true);
  a.origin.row_shape = {3, 4};
  const Dataset b = mixture(kSecond);
  for (const SotddOptions& options : std::vector<SotddOptions>{
           {.projections = 20},
           {.p = 1, .projections = 20, .moments = 1},
           {.projections = 20, .moments = 5, .moment_orders = MomentOrders::poisson},
           {.projections = 20, .projection = Projection::conv},
           {.projections = 20, .data = {.a = {.max_samples = 2}, .b = {.max_samples = 30}}}}) {
    expect_definition(sotdd_on_ranks(a, b, options), a, b, options, true);
  }
}

TEST(SotddOnRanks, HighMomentsOfUnscaledDataStayFinite) {
  const Dataset a = changed(kFirst, 0, 255);
  const Dataset b = changed(kSecond, 0, 255);
  const SotddOptions options{.p = 1, .projections = 20, .moments = 40};
  const Result result = sotdd_on_ranks(a, b, options);
  EXPECT_GT(*result.cost, 1e40);
  expect_definition(result, a, b, options, true);
  EXPECT_THAT(result.notes, Contains(HasSubstr("means little")));
  EXPECT_THAT([&] { sotdd_on_ranks(changed(kFirst, 0, 1e40), b, options); },
              ThrowsMessage<InputError>(HasSubstr("--moments")));
}

TEST(SotddOnRanks, MomentsOfFarAwayDataKeepTheirDigits) {
  const Dataset a = changed(kFirst, 1e6, 1);
  const Dataset b = changed(kSecond, 1e6, 1);
  const SotddOptions options{.projections = 20};
  expect_definition(sotdd_on_ranks(a, b, options), a, b, options, true);
}

TEST(Sotdd, PoissonOrdersHaveTheTruncatedMeans) {
  constexpr std::size_t kDraws = 5'000;
  std::vector<double> means(4);
  for (std::size_t number = 0; number < kDraws; ++number) {
    const MomentDraw draw({.moments = 3, .moment_orders = MomentOrders::poisson}, number);
    for (std::size_t l = 1; l <= 3; ++l) means[l] += static_cast<double>(draw.orders[l]) / kDraws;
  }
  for (const int rate : {1, 2, 3}) EXPECT_NEAR(means[rate], rate / (1 - std::exp(-rate)), 0.08);
}

}  // namespace
}  // namespace otdist
