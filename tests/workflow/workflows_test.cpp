#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "data/factor_cache.hpp"
#include "otdist/otdist.hpp"
#include "support/datasets.hpp"
#include "workflow/crew.hpp"
#include "workflow/population.hpp"

namespace otdist {
namespace {

using testing::mixture;
using testing::share_of;
using testing::world;

Context on_world() { return {.comm = world()}; }

std::vector<Input> shares_of(const std::vector<Dataset>& datasets) {
  std::vector<Input> inputs;
  inputs.reserve(datasets.size());
  for (const Dataset& dataset : datasets) inputs.emplace_back(share_of(dataset));
  return inputs;
}

std::vector<Dataset> some_datasets(std::size_t count) {
  std::vector<Dataset> datasets;
  datasets.reserve(count);
  for (std::size_t k = 0; k < count; ++k) {
    datasets.push_back(
        mixture({.rows = 40 + 5 * k, .seed = k, .weighted = k == 1, .doubles = k != 2}));
  }
  return datasets;
}

void expect_separate_runs(const Comparison& comparison) {
  const std::vector<Dataset> datasets = some_datasets(3);
  const Matrix table = matrix(shares_of(datasets), comparison, on_world());
  for (std::size_t a = 0; a < datasets.size(); ++a) {
    for (std::size_t b = 0; b < datasets.size(); ++b) {
      const double alone = value_in(comparison.compute(datasets[a], datasets[b], {}));
      EXPECT_NEAR(table.values[a][b], alone, 1e-3 * std::abs(alone)) << a << " to " << b;
    }
  }
}

TEST(MatrixOnRanks, EveryEntryIsTheSeparateRun) {
  expect_separate_runs({otdd});
  expect_separate_runs({otdd, {.data = {.preprocess = Preprocess::standardize}}});
  expect_separate_runs({otdd, {.inner = inner::UpperBound{}}});
  expect_separate_runs({sinkhorn, {.solver = {.debias = false}}});
  expect_separate_runs({gaussian});
  expect_separate_runs({otce});
}

TEST(MatrixOnRanks, AFaultInOneDatasetReachesAllRanks) {
  std::vector<Dataset> datasets = some_datasets(5);
  datasets[4].weights.assign(datasets[4].features.rows, -1);
  EXPECT_THROW(matrix(shares_of(datasets), {gaussian}, on_world()), InputError);
}

TEST(MatrixOnRanks, StopsWhenOneRankIsAskedTo) {
  Context context = on_world();
  int polls = 0;
  context.stop_requested = [&] { return world().rank() == world().size() - 1 && ++polls > 6; };
  EXPECT_THROW(matrix(shares_of(some_datasets(5)), {otdd}, context), Stopped);
}

TEST(FactorCacheOnRanks, KeepsWhatFitsAndTellsDatasetsApart) {
  otdist::Run run(on_world());
  const std::vector<Dataset> datasets = {share_of(mixture({.seed = 1})),
                                         share_of(mixture({.seed = 2}))};
  const PreparedPair data = prepare(datasets[0], datasets[1], {}, {LabelUse::classes}, run);
  Sample relabelled = data.a.all;
  for (std::uint32_t& label : relabelled.labels) label = (label + 1) % 3;

  constexpr double kBytesOfOne = sizeof(double) * 3 * 4 * 4;
  FactorCache cache(2 * kBytesOfOne);
  const auto was_made = [&](const Sample& sample) {
    bool made = false;
    cache.find_or_make(world(), sample, 0, [&] {
      made = true;
      const ClassRows one_row_each{data.a.all.rows, {}, {0, 1, 2, 3}};
      return CompressedClasses{ClassStore(Communicator(), {0, 0, 0}, one_row_each), {}};
    });
    return made;
  };
  EXPECT_TRUE(was_made(data.a.all));
  EXPECT_TRUE(was_made(data.b.all));
  EXPECT_FALSE(was_made(data.a.all));
  EXPECT_TRUE(was_made(relabelled));
  EXPECT_FALSE(was_made(data.a.all));
  EXPECT_TRUE(was_made(data.b.all));
}

TEST(CrewOnRanks, SharesSmallRunsOutAndSkipsThoseDone) {
  otdist::Run run(on_world());
  const std::vector<PairShape> tasks(40, {{50, 4}, {50, 4}});
  Crew crew(tasks, rough_memory_need, {}, run);
  Crew::Results results(tasks.size());
  results[7] = Result{.distance = -1};
  const auto task = [](std::size_t index, const Context& team) {
    return Result{.distance = static_cast<double>(index), .run = {.ranks = team.comm.size()}};
  };
  crew.complete("compare", tasks, task, results);
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    EXPECT_EQ(results[k]->distance, k == 7 ? -1 : static_cast<double>(k));
    EXPECT_EQ(results[k]->run.ranks, 1);
  }
}

TEST(CrewOnRanks, StaysTogetherWhereCopiesOfTheDatasetsWouldNotFit) {
  otdist::Run run({.comm = world(), .memory = 1 << 20});
  const std::vector<PairShape> tasks(40, {{50, 4}, {50, 4}});
  const Crew crew(tasks, rough_memory_need, {.datasets = 1e9}, run);
  EXPECT_EQ(crew.across().size(), 1);
  EXPECT_LT(crew.room_for_datasets(), world().size() * (1 << 20));
}

TEST(RankOnRanks, OrdersSourcesAndMarksTies) {
  const std::vector<Dataset> sources = {mixture({.shift = 3}), mixture({.rows = 25, .shift = 1}),
                                        mixture({.shift = 3}), mixture({.shift = 9})};
  const Dataset target = mixture({});
  const Ranking ranking = rank(share_of(target), shares_of(sources), {otdd}, {}, on_world());
  EXPECT_EQ(ranking.entries.front().source, "source 1");
  EXPECT_EQ(ranking.entries.back().source, "source 3");
  EXPECT_EQ(ranking.common_size, 25);
  for (std::size_t k = 0; k < sources.size(); ++k) {
    EXPECT_EQ(ranking.entries[k].tied, k == 1 || k == 2);
  }
  // A shift by 9 on four axes moves every row and every class by 18.
  const Ranking::Entry& last = ranking.entries.back();
  EXPECT_LE(last.interval[0], 18 * std::sqrt(2));
  EXPECT_GE(last.interval[1], 18 * std::sqrt(2));
  const Ranking alone = rank(target, {sources.begin(), sources.end()}, {otdd});
  EXPECT_NEAR(*last.at_common_size, *alone.entries.back().at_common_size, 1e-3);
  EXPECT_GT(std::abs(*last.at_common_size - *last.result.distance), 1e-3);
}

TEST(Rank, ProgressNeverFallsWithinAPhase) {
  std::vector<Dataset> sources = some_datasets(5);
  sources.push_back(mixture({.rows = 12}));
  std::map<std::string, std::vector<double>> fractions;
  const Context context{.on_progress = [&](const Progress& progress) {
    fractions[std::string(progress.phase)].push_back(progress.fraction);
  }};
  rank(mixture({}), {sources.begin(), sources.end()}, {gaussian}, {}, context);
  EXPECT_TRUE(fractions.contains("compare"));
  EXPECT_TRUE(fractions.contains("compare at common size"));
  for (const auto& [phase, shown] : fractions) EXPECT_TRUE(std::ranges::is_sorted(shown)) << phase;
}

TEST(Rank, RefusesToFitAnotherMeasureBeforeAnyRun) {
  const std::vector<Dataset> sources = some_datasets(3);
  const RankOptions known{{{"source 0", 0.1}, {"source 1", 0.2}, {"source 2", 0.4}}};
  for (Comparison comparison : {Comparison(otdd), Comparison(f_otce), Comparison(jc_otce)}) {
    comparison.measure = [](const auto&...) -> Result { throw Error("a pair was compared"); };
    EXPECT_THROW(rank(sources[0], {sources.begin(), sources.end()}, comparison, known), InputError);
  }
}

TEST(Rank, FitRecoversTheCoefficientsBehindTheAccuracies) {
  const std::vector<Dataset> sources = some_datasets(6);
  const Dataset target = mixture({.seed = 9});
  const OtceOptions truth{.coefficients = {-0.02, -0.3, 0.9}};
  RankOptions known;
  for (std::size_t k = 0; k < 5; ++k) {
    known.accuracies.emplace_back("source " + std::to_string(k),
                                  *otce(sources[k], target, truth).score);
  }
  const Ranking ranking = rank(target, {sources.begin(), sources.end()}, {otce}, known);
  for (std::size_t k = 0; k < 3; ++k) {
    EXPECT_NEAR(ranking.fit->coefficients[k], truth.coefficients[k], 2e-3);
  }
  EXPECT_GT(ranking.fit->r_squared, 0.999);
  EXPECT_LT(*ranking.fit->held_out_rms_error, 2e-3);
  const auto unknown = std::ranges::find(ranking.entries, "source 5", &Ranking::Entry::source);
  EXPECT_NEAR(*unknown->result.score, *otce(sources[5], target, truth).score, 2e-3);
}

/// One feature, which is `first` plus the row's number.
Dataset counting(std::size_t rows, double first) {
  std::vector<double> values(rows);
  std::iota(values.begin(), values.end(), first);
  return share_of({.features = Features::own(values, 1)});
}

std::vector<double> sorted_values(const Population::Pair& pair) {
  std::vector<double> values = testing::values_of(pair[0]);
  std::ranges::copy(testing::values_of(pair[1]), std::back_inserter(values));
  values = all_join(world(), values);
  std::ranges::sort(values);
  return values;
}

TEST(PopulationOnRanks, DealsEachRowAtMostOnce) {
  otdist::Run run(on_world());
  const Dataset a = counting(30, 0);
  const Dataset b = counting(20, 30);
  const Population both(a, b, {}, run);
  const Population::Pair halves = both.disjoint_draws(world(), 1, 10, 1);
  EXPECT_EQ(sorted_values(halves), all_join(world(), testing::values_of(b)));
  EXPECT_EQ(all_sum(world(), halves[0].features.rows), 10);
  const Population::Pair dealt = both.shuffled(world(), 1);
  EXPECT_EQ(sorted_values(dealt), sorted_values({a, b}));
  EXPECT_EQ(all_sum(world(), dealt[0].features.rows), 30);
}

TEST(StudyOnRanks, IsTheSameOnAnyRanks) {
  const Dataset a = mixture({.rows = 80, .classes = 8, .weighted = true});
  const Dataset b = mixture({.rows = 50, .classes = 8, .shift = 4, .doubles = false});
  const StudyOptions options{.sizes = {30, 5}, .repeats = 2, .permutations = 4};
  const Study alone = study(a, b, {otdd}, options);
  const Study shared = study(share_of(a), share_of(b), {otdd}, options, on_world());
  for (std::size_t k = 0; k < 2; ++k) {
    EXPECT_NEAR(shared.sizes[k].between.mean, alone.sizes[k].between.mean, 1e-2);
    EXPECT_NEAR(shared.sizes[k].noise_floor[0]->mean, alone.sizes[k].noise_floor[0]->mean, 1e-2);
  }
  EXPECT_NEAR(shared.test->permuted.back(), alone.test->permuted.back(), 1e-2);
  EXPECT_NEAR(shared.test->observed, *otdd(a, b).distance, 1e-2);
  EXPECT_EQ(shared.test->p_value, 0.2);
  EXPECT_GE(shared.sizes[0].classes_lost[0], 3);
  EXPECT_GT(shared.sizes[0].noise_floor[0]->mean, shared.sizes[1].noise_floor[0]->mean);
  EXPECT_FALSE(shared.sizes[1].noise_floor[1]);
}

TEST(Study, PValuesAreUniformForOneDistribution) {
  constexpr std::size_t kExperiments = 200;
  constexpr std::size_t kOutcomes = 5;
  std::vector<std::size_t> first(18);
  std::vector<std::size_t> second(12);
  std::iota(first.begin(), first.end(), 0);
  std::iota(second.begin(), second.end(), first.size());
  std::array<double, kOutcomes> counts{};
  for (std::uint64_t seed = 0; seed < kExperiments; ++seed) {
    Dataset all = mixture({.rows = 30, .width = 2, .classes = 1, .seed = seed});
    // Labels that are drawn like the features, so that no row's place says anything of it.
    const std::vector<double> values = testing::values_of(all);
    auto& labels = std::get<std::vector<std::int64_t>>(all.labels);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      labels[row] = values[2 * row] > values[2 * row + 1] ? 1 : 0;
    }
    const Study answer = study(testing::rows_of(all, first), testing::rows_of(all, second),
                               {otdd, {.solver = {.outer = Outer::exact}, .data = {.seed = seed}}},
                               {.sizes = {12}, .repeats = 1, .permutations = kOutcomes - 1});
    ++counts.at(static_cast<std::size_t>(std::lround(answer.test->p_value * kOutcomes)) - 1);
  }
  constexpr double kExpected = double{kExperiments} / kOutcomes;
  double chi_squared = 0;
  for (const double count : counts) chi_squared += square(count - kExpected) / kExpected;
  EXPECT_LT(chi_squared, 13.3);  // The 99th percentile, with four degrees of freedom.
}

}  // namespace
}  // namespace otdist
