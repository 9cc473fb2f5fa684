#include "data/cluster.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "data/cluster/screen.hpp"
#include "data/prepare.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"
#include "support/datasets.hpp"
#include "support/targets.hpp"

namespace otdist {
namespace {

using ::testing::HasSubstr;
using testing::mixture;
using testing::share_of;
using ::testing::ThrowsMessage;
using testing::world;
using Names = std::vector<std::string>;

Sample sample_of(const Dataset& whole, Run& run) {
  const Dataset mine = share_of(whole, run.comm());
  return prepare(mine, mine, {}, {}, run).a.all;
}

/// The class name of every row of `whole`.
Names clustered(const Dataset& whole, const Clustering& method, const Communicator& comm = world(),
                std::uint64_t seed = 0) {
  otdist::Run run({.comm = comm});
  Sample sample = sample_of(whole, run);
  cluster(sample, method, seed, run);
  Names names;
  for (const std::uint32_t label : all_join(comm, sample.labels)) {
    names.push_back(sample.classes.names[label]);
  }
  return names;
}

/// Whether the names group the rows as row mod `classes` does.
bool recovers(const Names& names, std::size_t classes) {
  for (std::size_t row = classes; row < names.size(); ++row) {
    if (names[row] != names[row % classes]) return false;
  }
  return std::set(names.begin(), names.end()).size() == classes;
}

/// Points of a small lattice, so that many distances tie.
Dataset lattice(std::size_t rows) {
  std::vector<double> values = testing::values_of(mixture({.rows = rows, .width = 2, .seed = 5}));
  for (double& value : values) value = std::round(5 * value);
  return {.features = Features::own(std::move(values), 2)};
}

Names plain_dbscan(const Dataset& data, double radius, std::size_t min_points) {
  const Rows rows(data.features);
  std::vector<std::vector<std::size_t>> close(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) {
      if (rows.squared_distance(i, rows, j) <= radius * radius) close[i].push_back(j);
    }
  }
  const auto core = [&](std::size_t row) { return close[row].size() >= min_points; };
  Names names(rows.size(), "-1");
  int clusters = 0;
  for (std::size_t first = 0; first < rows.size(); ++first) {
    if (!core(first) || names[first] != "-1") continue;
    const std::string name = std::to_string(clusters++);
    for (std::vector open = {first}; !open.empty();) {
      const std::size_t row = open.back();
      open.pop_back();
      if (!core(row) || std::exchange(names[row], name) == name) continue;
      open.insert(open.end(), close[row].begin(), close[row].end());
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto anchor = std::ranges::find_if(close[row], core);
    if (!core(row) && anchor != close[row].end()) names[row] = names[*anchor];
  }
  return names;
}

void expect_screen_holds_every_distance(std::size_t width) {
  const Rows rows(mixture({.rows = 53, .width = width, .separation = 1e3, .shift = 1e6}).features);
  const ScreenedRows screened(rows, Frame::around({}, std::vector(width, 1e6), {&rows}));
  ScreenTile tile;
  tile.compute(screened, {2, 30}, screened, {4, 53});
  std::vector<std::size_t> found;
  for (std::size_t row = 2; row < 30; ++row) {
    for (std::size_t column = 4; column < 53; ++column) {
      EXPECT_GE(tile.upper(row, column), tile.exact(row, column));
      tile.columns_within(row, tile.exact(row, column), found);
      EXPECT_THAT(found, ::testing::Contains(column));
    }
    // Only the rows of its own class lie this close.
    tile.columns_within(row, 1e3 * static_cast<double>(width), found);
    for (const std::size_t column : found) EXPECT_EQ(column % 3, row % 3);
    EXPECT_EQ(tile.likely_nearest(row) % 3, row % 3);
  }
}

TEST(Screen, BoundsHoldEveryDistance) {
  testing::on_each_target([] {
    for (const std::size_t width : {1, 3, 200}) expect_screen_holds_every_distance(width);
  });
}

TEST(KMeansOnRanks, FindsSeparateClassesAtAnyOffsetAndScale) {
  for (const auto& [shift, scale] : {std::pair(0.0, 1.0), {1e8, 1.0}, {0.0, 1e-25}}) {
    const Dataset data = mixture(
        {.rows = 600, .width = 20, .classes = 7, .separation = 10, .shift = shift, .scale = scale});
    EXPECT_TRUE(recovers(clustered(data, KMeans{7}), 7));
  }
}

TEST(KMeansOnRanks, LeavesEachRowWithTheNearestWeightedMean) {
  const Dataset data = mixture({.rows = 500, .width = 3, .separation = 1, .weighted = true});
  const Names names = clustered(data, KMeans{20});
  const Rows rows(data.features);
  std::map<std::string, double> masses;
  for (std::size_t row = 0; row < rows.size(); ++row) masses[names[row]] += data.weights[row];
  std::map<std::string, std::array<double, 3>> means;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows.add_to(row, data.weights[row] / masses[names[row]], means[names[row]].data());
  }
  EXPECT_EQ(means.size(), 20);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double own = rows.squared_distance(row, means[names[row]].data());
    for (const auto& [name, mean] : means) {
      EXPECT_LE(own, rows.squared_distance(row, mean.data()) + 1e-5);
    }
  }
}

TEST(KMeansOnRanks, RefusesMoreClassesThanDistinctRows) {
  const Dataset data{.features = Features::own(std::vector<float>{1, 2, 1, 3, 2, 1}, 1)};
  const Names names = clustered(data, KMeans{3});
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), 3);
  EXPECT_THAT([&] { clustered(data, KMeans{4}); },
              ThrowsMessage<InputError>(HasSubstr("3 distinct rows")));
  EXPECT_THAT([&] { clustered(data, KMeans{2'000'000'000}); },
              ThrowsMessage<InputError>(HasSubstr("6 rows")));
}

TEST(KMeans, DependsOnTheSeed) {
  const Dataset data = lattice(300);
  EXPECT_NE(clustered(data, KMeans{9}, {}, 1), clustered(data, KMeans{9}, {}, 2));
}

TEST(ClusterOnRanks, LabelsDoNotDependOnRanksOrThreads) {
  const std::size_t threads = thread_count();
  const Dataset wide = mixture({.rows = 700, .width = 90, .separation = 0.2, .weighted = true});
  for (const Dataset& data : {lattice(900), wide}) {
    for (const Clustering& method : {Clustering(KMeans{11}), Clustering(Dbscan{})}) {
      const Names spread = clustered(data, method);
      set_thread_count(world().size() > 1 ? 1 : threads + 1);
      EXPECT_EQ(spread, clustered(data, method, {}));
      set_thread_count(threads);
    }
  }
}

TEST(DbscanOnRanks, MatchesThePlainAlgorithm) {
  const Dataset ties = lattice(1300);
  const Names names = clustered(ties, Dbscan{1, 7});
  EXPECT_EQ(names, plain_dbscan(ties, 1, 7));
  EXPECT_GT(std::set(names.begin(), names.end()).size(), 4);

  const Dataset far = mixture({.rows = 600, .width = 5, .separation = 1e4, .doubles = false});
  for (const int min_points : {1, 2, 5}) {
    EXPECT_EQ(clustered(far, Dbscan{1, min_points}),
              plain_dbscan(far, 1, static_cast<std::size_t>(min_points)));
  }
}

TEST(DbscanOnRanks, DefaultsFindSeparateClassesAndLittleNoise) {
  for (const std::size_t width : {2, 50}) {
    const Dataset data = mixture({.rows = 800, .width = width, .classes = 4, .separation = 30});
    const Names names = clustered(data, Dbscan{});
    EXPECT_LT(std::ranges::count(names, "-1"), 80);
    std::set<std::pair<std::string, std::size_t>> pairings;
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (names[row] != "-1") pairings.emplace(names[row], row % 4);
    }
    EXPECT_EQ(pairings.size(), 4);
    EXPECT_EQ(std::ranges::max(names), "3");
  }
}

TEST(DbscanOnRanks, TakesOneRowEqualRowsAndAllNoise) {
  const auto column = [](std::vector<double> values) {
    return Dataset{.features = Features::own(std::move(values), 1)};
  };
  EXPECT_EQ(clustered(column({4}), Dbscan{}), Names{"0"});
  EXPECT_EQ(clustered(column({4, 4, 4}), Dbscan{}), Names(3, "0"));
  EXPECT_EQ(clustered(column({1, 2, 3}), Dbscan{0.5, 2}), Names(3, "-1"));
  EXPECT_THROW(clustered(column({1, 2, 3}), Dbscan{0.5, 4}), InputError);
}

TEST(ClusterOnRanks, PrepareSaysWhenClustersReplaceLabels) {
  otdist::Run run({.comm = world()});
  const Dataset data = share_of(mixture({}));
  const PreparedPair pair =
      prepare(data, data, {.b = {.cluster = KMeans{5}}}, {.labels = LabelUse::classes}, run);
  EXPECT_EQ(pair.a.all.classes.count(), 3);
  EXPECT_EQ(pair.b.all.classes.count(), 5);
  EXPECT_THAT(pair.result.notes, ::testing::Contains(HasSubstr("replace its own labels")));
}

}  // namespace
}  // namespace otdist
