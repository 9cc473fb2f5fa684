#include "data/prepare.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "data/class_index.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"
#include "support/datasets.hpp"

namespace otdist {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::mixture;
using ::testing::Pointwise;
using testing::share_of;
using testing::values_of;
using testing::world;

constexpr Needs kClasses = {.labels = LabelUse::classes};

PreparedPair on_ranks(const Dataset& a, const Dataset& b, const DataOptions& options = {},
                      Needs needs = kClasses) {
  otdist::Run run({.comm = world()});
  return prepare(share_of(a), share_of(b), options, needs, run);
}

std::string refusal(const Dataset& a, const Dataset& b = mixture({}),
                    const DataOptions& options = {}, Needs needs = kClasses) {
  try {
    on_ranks(a, b, options, needs);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

Dataset table(std::vector<double> values, std::size_t width, Labels labels = {}) {
  return {.features = Features::own(std::move(values), width), .labels = std::move(labels)};
}

Dataset with_value(Dataset dataset, std::size_t row, std::size_t column, double value) {
  std::vector<double> values = values_of(dataset);
  values[row * dataset.features.width + column] = value;
  dataset.features = Features::own(values, dataset.features.width);
  return dataset;
}

std::vector<double> all_values(const Sample& sample) {
  std::vector<double> values(sample.rows.size() * sample.rows.width());
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    sample.rows.add_to(row, 1, &values[row * sample.rows.width()]);
  }
  return all_join(world(), values);
}

TEST(RefusalsOnRanks, NameTheShardAndItsOwnRow) {
  Dataset good = mixture({});
  good.origin = {.source = "parts", .shards = {{"p0", 0}, {"empty", 40}, {"p2", 40}}};
  EXPECT_THAT(refusal(with_value(good, 47, 2, NAN)), HasSubstr("p2, row 7: feature 2 is NaN"));
  EXPECT_THAT(refusal(with_value(good, 0, 0, -INFINITY)),
              HasSubstr("p0, row 0: feature 0 is infinite"));
  EXPECT_THAT(refusal(with_value(good, 40, 1, 1e120)), HasSubstr("p2, row 0: feature 1 is 1e+120"));
  EXPECT_EQ(refusal(with_value(good, 40, 1, 1e90)), "accepted");
}

TEST(RefusalsOnRanks, FindBadFeaturesInRowsThatDropOut) {
  EXPECT_THAT(refusal(with_value(mixture({}), 4, 0, NAN), mixture({}), {.a = {.classes = {"0"}}}),
              HasSubstr("dataset A, row 4"));
}

TEST(RefusalsOnRanks, CoverWeights) {
  Dataset dataset = mixture({.weighted = true});
  dataset.weights[59] = -1;
  EXPECT_THAT(refusal(dataset), HasSubstr("row 59: the weight is -1"));
  dataset.weights[9] = NAN;
  EXPECT_THAT(refusal(dataset), HasSubstr("row 9: the weight is NaN"));
  dataset.weights.assign(60, 0);
  EXPECT_THAT(refusal(dataset), HasSubstr("every weight is 0"));
}

TEST(RefusalsOnRanks, CoverLabels) {
  const Dataset b = mixture({.width = 1});
  EXPECT_THAT(refusal(table({1, 2}, 1), b), AllOf(HasSubstr("--labels"), HasSubstr("--cluster")));
  EXPECT_THAT(refusal(table({1, 2}, 1, std::vector{1.0, 0.5}), b),
              AllOf(HasSubstr("row 1: label 0.5"), HasSubstr("--inner continuous")));
  const Dataset gap = table({1, 2}, 1, std::vector<double>{1, NAN});
  EXPECT_THAT(refusal(gap, b), HasSubstr("row 1: the label is NaN"));
  EXPECT_EQ(refusal(gap, b, {}, {}), "accepted");
  const Dataset text = table({1, 2}, 1, std::vector<std::string>{"", "x"});
  EXPECT_THAT(refusal(text, b), HasSubstr("row 0: the label is empty"));
  EXPECT_THAT(refusal(b, b, {.a = {.classes = {"0", "7"}}}), HasSubstr("no class '7'"));
  EXPECT_THAT(refusal(b, b, {.b = {.min_class_size = 21}}), HasSubstr("--min-class-size"));
}

TEST(RefusalsOnRanks, CoverShapes) {
  EXPECT_THAT(refusal(mixture({.rows = 0})), HasSubstr("no rows"));
  EXPECT_THAT(refusal(mixture({.width = 5})),
              HasSubstr("dataset A has 5 features per row and dataset B has 4"));
  EXPECT_THAT(refusal(mixture({.scale = 1e-170})), HasSubstr("too little"));
  Dataset a = mixture({.width = 6});
  Dataset b = a;
  a.origin.row_shape = {1, 3, 2};
  b.origin.row_shape = {3, 2};
  EXPECT_EQ(refusal(a, b), "accepted");
  b.origin.row_shape = {2, 3};
  EXPECT_THAT(refusal(a, b), HasSubstr("1 x 3 x 2"));
}

TEST(RefusalsOnRanks, CoverSharesThatDisagree) {
  otdist::Run run({.comm = world()});
  const bool last = world().rank() == world().size() - 1;
  Dataset odd = mixture({});
  if (last) odd.weights = {1, 2};
  EXPECT_THROW(prepare(odd, odd, {}, {}, run), InputError);
  if (world().size() == 1) return;
  odd = mixture({.doubles = last});
  EXPECT_THROW(prepare(odd, odd, {}, {}, run), InputError);
}

TEST(PrepareOnRanks, ARankMayPassAnEmptyDataset) {
  otdist::Run run({.comm = world()});
  const Dataset mine = world().rank() == 0 ? mixture({.weighted = true}) : Dataset();
  const PreparedPair pair = prepare(mine, mine, {}, kClasses, run);
  EXPECT_THAT(pair.a.all.classes.sizes, ElementsAre(20, 20, 20));
  EXPECT_EQ(pair.b.outer.rows.width(), 4);
  EXPECT_TRUE(pair.b.outer.rows.holds_doubles());
}

TEST(PrepareOnRanks, OrdersNumbersByValueAndTextByByte) {
  const auto index = [](const Labels& labels) {
    return index_classes(world(), share_of(table({0, 0, 0, 0}, 1, labels)).labels);
  };
  EXPECT_THAT(index(std::vector{10.0, -2.0, 9.0, 10.0}).classes.names,
              ElementsAre("-2", "9", "10"));
  EXPECT_THAT(index(std::vector<std::int64_t>{INT64_MAX, INT64_MAX - 1, 0, 0}).classes.sizes,
              ElementsAre(2, 1, 1));
  const ClassIndex text = index(std::vector<std::string>{"b", "10", "9", "b"});
  EXPECT_THAT(text.classes.names, ElementsAre("10", "9", "b"));
  EXPECT_THAT(all_join(world(), text.labels), ElementsAre(2, 0, 1, 2));
}

TEST(PrepareOnRanks, IndexesManyTextClasses) {
  std::vector<std::string> labels(6000);
  for (std::size_t row = 0; row < 6000; ++row) labels[row] = std::to_string(row * 7 % 2000);
  const Sample all =
      on_ranks(table(std::vector<double>(6000), 1, labels), mixture({.width = 1})).a.all;
  EXPECT_EQ(all.classes.sizes, std::vector<std::size_t>(2000, 3));
  for (std::size_t row = 0; row < all.labels.size(); ++row) {
    EXPECT_EQ(all.classes.names[all.labels[row]], labels[all.input_rows[row]]);
  }
}

TEST(PrepareOnRanks, DropsRowsOfNoWeightAndTheClassesTheyEmpty) {
  Dataset a = table({1, 2, 3, 5}, 1, std::vector<std::int64_t>{7, 8, 9, 9});
  a.weights = {1e308, 0, 0, 1e308};
  const Sample all = on_ranks(a, a).a.all;
  EXPECT_THAT(all.classes.names, ElementsAre("7", "9"));
  EXPECT_THAT(all.classes.masses, ElementsAre(0.5, 0.5));
  EXPECT_THAT(all_join(world(), all.input_rows), ElementsAre(0, 3));
  EXPECT_EQ(all.variance, 4);
}

TEST(PrepareOnRanks, SelectsClassesByNameAndSize) {
  const Dataset a = table({1, 2, 3, 4, 5, 6}, 1, std::vector{3.0, 4.0, 5.0, 3.0, 5.0, 5.0});
  const PreparedPair pair =
      on_ranks(a, a, {.a = {.classes = {"4.0", " 3"}}, .b = {.min_class_size = 2}});
  EXPECT_THAT(all_values(pair.a.all), ElementsAre(1, 2, 4));
  EXPECT_THAT(pair.b.all.classes.names, ElementsAre("3", "5"));
  EXPECT_THAT(all_join(world(), pair.b.all.labels), ElementsAre(0, 1, 0, 1, 1));
  EXPECT_THAT(pair.result.notes, ElementsAre(HasSubstr("dropped 1 of 3 classes")));
}

TEST(PrepareOnRanks, KeepsTargetsBesideTheirRows) {
  Dataset a = table({1, 2, 3}, 1, std::vector{0.5, 1.5, 2.5});
  a.weights = {1, 0, 1};
  const Sample all = on_ranks(a, a, {}, {.labels = LabelUse::targets}).a.all;
  EXPECT_THAT(all_join(world(), all.targets), ElementsAre(0.5, 2.5));
}

TEST(PrepareOnRanks, MatchesColumnsByName) {
  Dataset a = table({1, 2, 3}, 3);
  Dataset b = table({30, 10, 20}, 3);
  a.origin.column_names = {"x", "Âge", "z"};
  b.origin.column_names = {" Z", "X ", "ÂGE"};
  EXPECT_THAT(all_values(on_ranks(a, b, {}, {}).b.all), ElementsAre(10, 20, 30));
  b.origin.column_names[2] = "years";
  EXPECT_THAT(refusal(a, b, {}, {}), AllOf(HasSubstr("'Âge'"), HasSubstr("'years'")));
}

TEST(PrepareOnRanks, ScalesRowsToUnitLength) {
  const Dataset a = table({3, 4, 0, 0, 0, -2}, 2);
  EXPECT_THAT(all_values(on_ranks(a, a, {.preprocess = Preprocess::unit}, {}).a.all),
              Pointwise(DoubleNear(1e-15), {0.6, 0.8, 0.0, 0.0, 0.0, -1.0}));
}

TEST(PrepareOnRanks, StandardizesInTheEqualMixture) {
  const PreparedPair pair = on_ranks(table({0.1, 0, 0.1, 0, 0.1, 0}, 2), table({0.1, 6}, 2),
                                     {.preprocess = Preprocess::standardize}, {});
  EXPECT_THAT(all_values(pair.a.all), ElementsAre(0, 0, 0));
  EXPECT_THAT(all_values(pair.b.all), ElementsAre(2));
}

TEST(PrepareOnRanks, SamplesExactlyAndAsOneRankDoes) {
  const Dataset a = mixture({.rows = 200});
  for (const std::int64_t count : {1, 37, 199}) {
    const DataOptions options = {.a = {.max_samples = count}, .seed = 5};
    otdist::Run alone;
    const Prepared expected = prepare(a, a, options, kClasses, alone).a;
    const Prepared shared = on_ranks(a, a, options).a;
    EXPECT_EQ(shared.outer.total_rows, count);
    EXPECT_EQ(shared.all.total_rows, 200);
    EXPECT_EQ(all_join(world(), shared.outer.input_rows), expected.outer.input_rows);
  }
}

TEST(PrepareOnRanks, PointsOutVariancesAHundredfoldApart) {
  EXPECT_THAT(on_ranks(mixture({}), mixture({.scale = 9})).result.notes, ElementsAre());
  EXPECT_THAT(on_ranks(mixture({}), mixture({.scale = 11})).result.notes,
              ElementsAre(HasSubstr("dataset B is 121 times")));
}

}  // namespace
}  // namespace otdist
