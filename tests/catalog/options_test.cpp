#include <gmock/gmock.h>

#include <cmath>

#include "catalog/declarations.hpp"
#include "catalog/measures.hpp"
#include "catalog/memory_needs.hpp"
#include "distance/check_options.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"

namespace otdist::catalog {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string refusal(FunctionRef<void()> attempt) {
  try {
    attempt();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

template <class Options>
Options parsed(void (*declare)(MeasureBinder&, Options&), const Settings& settings) {
  MeasureBinder bind(settings);
  Options options;
  declare(bind, options);
  bind.refuse_unused("it");
  check(options);
  return options;
}

template <class Options>
std::string refusal(void (*declare)(MeasureBinder&, Options&), const Settings& settings) {
  return refusal([&] { parsed(declare, settings); });
}

TEST(Options, EveryInnerNameGivesItsMethod) {
  const auto named = [](const char* name) { return parsed(declare_otdd, {{"inner", name}}).inner; };
  EXPECT_TRUE(std::holds_alternative<inner::Gaussian>(named("Gaussian")));
  EXPECT_TRUE(std::holds_alternative<inner::Diagonal>(named("diagonal")));
  EXPECT_TRUE(std::holds_alternative<inner::Means>(named("means")));
  EXPECT_TRUE(std::holds_alternative<inner::UpperBound>(named("upper-bound")));
  EXPECT_TRUE(std::holds_alternative<inner::Exact>(named("exact")));
  EXPECT_TRUE(std::holds_alternative<inner::Sinkhorn>(named("sinkhorn")));
  EXPECT_TRUE(std::holds_alternative<inner::Mismatch>(named("mismatch")));
  EXPECT_TRUE(std::holds_alternative<inner::Continuous>(named("continuous")));
}

TEST(Options, ReachTheirFields) {
  const OtddOptions options = parsed(declare_otdd, {{"inner", "sinkhorn"},
                                                    {"inner-p", "1.5"},
                                                    {"no-inner-debias", ""},
                                                    {"precision", "double"},
                                                    {"max-iterations", "1e3"},
                                                    {"preprocess", "standardize"},
                                                    {"seed", "18446744073709551615"},
                                                    {"cluster-b", "dbscan:0.5,4"}});
  EXPECT_EQ(std::get<inner::Sinkhorn>(options.inner).p, 1.5);
  EXPECT_FALSE(std::get<inner::Sinkhorn>(options.inner).debias);
  EXPECT_TRUE(options.solver.debias);
  EXPECT_EQ(options.solver.precision, Precision::float64);
  EXPECT_EQ(options.solver.max_iterations, 1000);
  EXPECT_EQ(options.data.preprocess, Preprocess::standardize);
  EXPECT_EQ(options.data.seed, UINT64_MAX);
  EXPECT_EQ(std::get<Dbscan>(options.data.b.cluster).min_points, 4);
  EXPECT_THAT(parsed(declare_otce, {{"coefficients", "-1, 2,+3"}}).coefficients,
              ElementsAre(-1, 2, 3));
}

TEST(Options, OneSideOverridesBoth) {
  const DataOptions options =
      parsed(declare_features_only, {{"classes", "1,2"}, {"classes-b", "a\\,b,c"}});
  EXPECT_THAT(options.a.classes, ElementsAre("1", "2"));
  EXPECT_THAT(options.b.classes, ElementsAre("a,b", "c"));
  EXPECT_THAT(refusal(declare_otdd, {{"labels", "x"}, {"labels-a", "y"}, {"labels-b", "z"}}),
              HasSubstr("override --labels"));
}

TEST(Options, LabelsAreReadOnlyWhereTheyPlayAPart) {
  MeasureBinder features(Settings{{"classes-a", "1"}});
  TransportOptions transport;
  declare_sinkhorn(features, transport);
  EXPECT_TRUE(features.read[0].need_labels);
  EXPECT_FALSE(features.read[1].need_labels);
  MeasureBinder labelled(Settings{{"cluster-a", "kmeans:3"}});
  OtddOptions options;
  declare_otdd(labelled, options);
  EXPECT_FALSE(labelled.read[0].need_labels);
  EXPECT_TRUE(labelled.read[1].need_labels);
}

TEST(Options, OfNoUseAreRefused) {
  EXPECT_THAT(refusal(declare_wasserstein, {{"epsilon", "1"}}), HasSubstr("not use --epsilon"));
  EXPECT_THAT(refusal(declare_jdot, {{"inner", "exact"}}), HasSubstr("not use --inner"));
  EXPECT_THAT(refusal(declare_otce, {{"no-debias", ""}}), HasSubstr("not use --no-debias"));
  EXPECT_THAT(refusal(declare_f_otce, {{"coefficients", "1,1,1"}}), HasSubstr("not use"));
  EXPECT_THAT(refusal(declare_sliced, {{"cluster", "dbscan"}}), HasSubstr("not use --cluster"));
  EXPECT_THAT(refusal(declare_otdd, {{"inner-p", "1"}}), HasSubstr("only with --inner exact"));
}

TEST(Options, MalformedOrOutOfRangeAreRefusedByName) {
  const std::vector<Settings::value_type> bad = {{"p", "two"},
                                                 {"p", "1,5"},
                                                 {"p", "nan"},
                                                 {"p", ""},
                                                 {"epsilon", "0"},
                                                 {"tolerance", "1"},
                                                 {"label-weight", "-1"},
                                                 {"seed", "-1"},
                                                 {"max-samples", "2.5"},
                                                 {"max-samples", "0"},
                                                 {"max-samples", "1e30"},
                                                 {"classes", ","},
                                                 {"cluster", "kmeans"},
                                                 {"cluster", "kmeans:0"},
                                                 {"inner", "bures"},
                                                 {"labels", ""}};
  for (const auto& setting : bad) {
    EXPECT_THAT(refusal(declare_otdd, {setting}), HasSubstr("--" + setting.first));
  }
  EXPECT_THAT(refusal(declare_jc_otce, {{"gamma", "1.1"}}), HasSubstr("--gamma"));
  EXPECT_THAT(refusal(declare_sotdd, {{"moments", "0"}}), HasSubstr("--moments"));
  EXPECT_THAT(refusal([] { check(TransportOptions{.p = INFINITY}); }), HasSubstr("--p"));
  EXPECT_THAT(refusal([] { check(SolverOptions{.epsilon = NAN}); }), HasSubstr("--epsilon"));
}

TEST(Options, AreCheckedInADirectCallToo) {
  const std::array values{0.0, 1.0, 3.0};
  const Dataset rows{.features = Features::view(values.data(), values.size(), 1)};
  const DataOptions options{.a = {.min_class_size = 0}};
  EXPECT_THAT(refusal([&] { gaussian(rows, rows, options); }), HasSubstr("--min-class-size must"));
  EXPECT_THAT(refusal([&] { mmd(rows, rows, options); }), HasSubstr("--min-class-size must"));
}

TEST(Options, SizesTakeTheUsualSpellings) {
  for (const char* text : {"1.5G", "1.5gb", "1.5 GiB", "1536M", "1610612736", "1610612736B"}) {
    Bytes size;
    parse(text, size);
    EXPECT_EQ(size.count, std::size_t{3} << 29) << text;
  }
  for (const char* text : {"", "G", "B", "-1G", "4X", "1e9P"}) {
    Bytes size;
    EXPECT_THROW(parse(text, size), NotA) << text;
  }
}

TEST(MemoryNeeds, CountWhatDoesNotShrinkWithMoreRanks) {
  const Shape shape = {.rows = 100'000'000, .width = 2};
  const auto need = [&](const Settings& settings) {
    return measures()[0].configure(settings).memory_need(shape, shape, 1 << 20, 1);
  };
  EXPECT_LT(need({}), 2e9);
  EXPECT_GT(need({{"cluster-b", "dbscan"}}), 3e9);
  EXPECT_GT(need({{"outer", "exact"}}), 2e10);
}

TEST(Options, TheSeedCountsWhereSomethingIsDrawn) {
  for (const Measure& measure : measures()) {
    const std::string_view name = measure.title.name;
    EXPECT_EQ(measure.configure({}).random, name == "sliced" || name == "sotdd") << name;
    EXPECT_TRUE(measure.configure({{"max-samples-b", "5"}}).random) << name;
  }
  EXPECT_TRUE(measures()[0].configure({{"cluster-a", "kmeans:2"}}).random);
}

TEST(MemoryNeeds, TheAdvisedRanksAreTheFewestThatFit) {
  const Shape shape = {.rows = 1'300'000, .width = 2048};
  const auto on = [&](int ranks, std::size_t budget) {
    return refusal([&] { refuse_unless_fits(transport_memory, shape, shape, ranks, 4, budget); });
  };
  constexpr std::size_t kBudget = std::size_t{8} << 30;
  int fewest = 1;
  while (on(fewest, kBudget) != "accepted") ++fewest;
  EXPECT_THAT(on(1, kBudget), HasSubstr("run on " + std::to_string(fewest) + " ranks"));
  EXPECT_THAT(on(1, 1000), HasSubstr("no number of ranks"));
}

}  // namespace
}  // namespace otdist::catalog
