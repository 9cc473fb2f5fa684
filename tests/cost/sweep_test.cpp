#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/random.hpp"
#include "cost/sweeper.hpp"
#include "cost/tile_kernels.hpp"
#include "data/prepare.hpp"
#include "solver/sketch.hpp"
#include "support/datasets.hpp"
#include "support/targets.hpp"

namespace otdist::testing {
namespace {

CostMatrix matrix_of(const Dataset& a, const Dataset& b, double p, otdist::Run& run) {
  const Communicator& comm = run.comm();
  const PreparedPair data = prepare(share_of(a, comm), share_of(b, comm), {}, {}, run);
  const Cloud rows = make_cloud(comm, data.a.all);
  if (&a == &b) return CostMatrix::within(comm, rows, {.p = p});
  return CostMatrix::between(comm, rows, make_cloud(comm, data.b.all), {.p = p});
}

/// Writes out the block, where entries that the sweep does not deliver stay absent.
class Recorder final : public TileConsumer {
 public:
  Recorder(const CostMatrix& matrix, double floor)
      : floor_(floor),
        exponents(matrix.rows().size(), Vector(matrix.columns().size(), -kInfinity)) {}

  [[nodiscard]] double floor(std::size_t /*row*/, std::size_t /*column*/) const override {
    return floor_;
  }

  void take(const AnyTile& any, std::size_t /*thread*/) override {
    std::visit(
        [&](const auto& tile) {
          for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
            std::copy_n(tile.row(i), tile.columns.size(), &exponents[i][tile.columns.begin]);
          }
        },
        any);
  }

 private:
  double floor_;

 public:
  std::vector<Vector> exponents;
};

Potentials zero_sides(const CostMatrix& matrix) {
  return {Vector(matrix.rows().size()), Vector(matrix.columns().size())};
}

void expect_tiles_bracket_costs(const CostMatrix& matrix, Format format, otdist::Run& run) {
  Sweeper sweeper(matrix, format);
  Recorder recorder(matrix, -kInfinity);
  sweeper.sweep(zero_sides(matrix), {.epsilon = 3}, recorder, run);
  EntryReader reader(matrix);
  // The allowance for int16 is four standard deviations, which a few entries in 10,000 exceed.
  const double excess = format == Format::int16 ? 0.25 : 0;
  const double roundoff = format == Format::float64 ? 1e-14 : 1e-6;
  double worst = -kInfinity;
  double doubts = 0;
  double costs = 0;
  for (std::size_t i = 0; i < matrix.rows().size(); ++i) {
    for (std::size_t j = 0; j < matrix.columns().size(); ++j) {
      const double truth = reader.cost(i, j);
      const double tile = -3 * recorder.exponents[i][j];
      const double doubt = sweeper.features().doubt(i, j, tile, reader);
      const double outside = std::max(tile - truth, truth - tile - doubt);
      worst = std::max(worst, outside - excess * doubt - roundoff * truth);
      doubts += doubt;
      costs += truth;
    }
  }
  EXPECT_LE(worst, 0);
  EXPECT_LT(doubts, costs * (format == Format::int16 ? 2e-4 : 1e3 * roundoff));
}

TEST(Tiles, BracketThePlainCostsInEveryFormatAndInstructionSet) {
  otdist::Run run;
  for (const std::size_t width : {3, 97}) {
    const Dataset a = mixture({.rows = 75, .width = width, .seed = 1, .doubles = false});
    const Dataset b = mixture({.rows = 41, .width = width, .seed = 2, .shift = 3});
    on_each_target([&] {
      for (const double p : {1.0, 2.0, 2.5}) {
        for (const Format format : {Format::int16, Format::float32, Format::float64}) {
          SCOPED_TRACE(::testing::Message()
                       << width << " " << p << " " << static_cast<int>(format));
          expect_tiles_bracket_costs(matrix_of(a, b, p, run), format, run);
        }
      }
    });
  }
}

TEST(Tiles, Int16ErrorsDoNotAddUpWhereAllFeaturesAreEqual) {
  constexpr std::size_t kWidth = 1024;
  const auto levels = [](std::uint64_t seed) {
    RandomStream random(seed, 0);
    std::vector<double> values;
    for (int row = 0; row < 40; ++row) values.insert(values.end(), kWidth, random.normal());
    for (std::size_t k = 0; k < values.size(); k += kWidth) values[k] += 9 + random.normal();
    return Dataset{Features::own(values, kWidth)};
  };
  otdist::Run run;
  const CostMatrix matrix = matrix_of(levels(1), levels(2), 2, run);
  Sweeper sweeper(matrix, Format::int16);
  Recorder recorder(matrix, -kInfinity);
  sweeper.sweep(zero_sides(matrix), {}, recorder, run);
  for (std::size_t i = 0; i < 40; ++i) {
    for (std::size_t j = 0; j < 40; ++j) {
      const double shortfall = sweeper.features().shortfall(i, j);
      EXPECT_NEAR(-recorder.exponents[i][j], EntryReader(matrix).cost(i, j) - shortfall / 2,
                  0.6 * shortfall);
    }
  }
}

TEST(SweepOnRanks, LeadingFeaturesRuleOutTilesButNoClosePair) {
  otdist::Run run({.comm = world()});
  std::vector<std::size_t> rows(1400);
  std::iota(rows.begin(), rows.end(), 0);
  std::fill_n(rows.begin(), 260, 0);  // More equal rows than one tile holds.
  const Dataset a = rows_of(mixture({.rows = 1400, .width = 260, .seed = 1}), rows);
  const CostMatrix matrix = matrix_of(a, a, 2, run);
  const auto swept = [&](bool screened) {
    Sweeper sweeper(matrix, Format::int16);
    if (screened) sweeper.screen_by_leading_features();
    Recorder recorder(matrix, -10);
    run.cost_entries_here = 0;
    sweeper.sweep(zero_sides(matrix), {.epsilon = 0.5}, recorder, run);
    return std::pair(recorder.exponents, all_sum(world(), run.cost_entries_here));
  };
  const auto [plain, all_entries] = swept(false);
  const auto [screened, entries] = swept(true);
  EXPECT_TRUE(screened == plain);
  EXPECT_LT(entries, all_entries / 2);
}

TEST(SweepOnRanks, SkipsTilesButNoEntryAboveTheFloor) {
  otdist::Run run({.comm = world()});
  const Dataset a = mixture({.rows = 1500, .width = 2, .seed = 1});
  const Dataset b = mixture({.rows = 1100, .width = 2, .seed = 1, .shift = 4});
  const CostMatrix matrix = matrix_of(a, b, 2, run);
  Sweeper sweeper(matrix, Format::float64);
  // The potentials of the translation, and then of a shorter one, for the remembered bounds.
  for (const double shift : {4.0, 3.7}) {
    const auto slope = [&](const Rows& rows, double sign) {
      return tabulate(rows.size(), [&](std::size_t k) {
        return rows.visit(
            k, [&](const auto* x) { return 2 * shift * (sign * (x[0] + x[1]) - shift / 2); });
      });
    };
    const Potentials sides{slope(matrix.rows().rows, -1), slope(matrix.columns().rows, 1)};
    Recorder recorder(matrix, -10);
    sweeper.sweep(sides, {.epsilon = 0.01}, recorder, run);
    EntryReader reader(matrix);
    std::array<std::size_t, 3> counts{};
    auto& [skipped, needed, missed] = counts;
    for (std::size_t i = 0; i < matrix.rows().size(); ++i) {
      for (std::size_t j = 0; j < matrix.columns().size(); ++j) {
        const bool is_skipped = recorder.exponents[i][j] == -kInfinity;
        const bool is_needed = sides.rows[i] + sides.columns[j] - reader.cost(i, j) > -0.1;
        skipped += is_skipped ? 1 : 0;
        needed += is_needed ? 1 : 0;
        missed += is_skipped && is_needed ? 1 : 0;
      }
    }
    all_reduce(world(), counts);
    EXPECT_GT(skipped, 1500 * 1100 / 3);
    EXPECT_GT(needed, 1000);
    EXPECT_EQ(missed, 0);
  }
}

TEST(SweepOnRanks, ShowsEachPairOfASymmetricMatrixOnce) {
  otdist::Run run({.comm = world()});
  const Dataset a = mixture({.rows = 333});
  const CostMatrix matrix = matrix_of(a, a, 2, run);
  Recorder recorder(matrix, -kInfinity);
  Sweeper(matrix, Format::float32).sweep(zero_sides(matrix), {}, recorder, run);
  const auto rows = matrix.rows().axis.spread(matrix.rows().piece.sample_rows);
  const auto columns = matrix.columns().axis.spread(matrix.columns().piece.sample_rows);
  std::vector<std::size_t> pairs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      if (recorder.exponents[i][j] < kernels::kAbsent / 2) continue;
      pairs.push_back(std::min(rows[i], columns[j]) * 333 + std::max(rows[i], columns[j]));
    }
  }
  pairs = all_join(world(), pairs);
  EXPECT_EQ(pairs.size(), 333 * 332 / 2);
  EXPECT_EQ(std::set(pairs.begin(), pairs.end()).size(), pairs.size());
}

void expect_sketch_accounts_for_plan(const CostMatrix& matrix, Format format, otdist::Run& run) {
  constexpr double kEpsilon = 8;
  Sweeper sweeper(matrix, format);
  const Sampling sampling{
      .picks = 32,
      .floors = {Vector(matrix.rows().size(), kNoFloor), Vector(matrix.columns().size(), kNoFloor)},
      .depth = 30};
  const Potentials zero{Vector(matrix.rows().piece.size()), Vector(matrix.columns().piece.size())};
  const Sketch sketch = draw_sketch(sweeper, zero, {.epsilon = kEpsilon}, sampling, run);

  const Potentials sides = matrix.spread(sketch.potentials);
  LineValues plain = zero_sides(matrix);
  EntryReader reader(matrix);
  for (std::size_t i = 0; i < matrix.rows().size(); ++i) {
    for (std::size_t j = 0; j < matrix.columns().size(); ++j) {
      const double mass =
          matrix.rows().weights[i] * matrix.columns().weights[j] *
          std::exp((sides.rows[i] + sides.columns[j] - reader.cost(i, j)) / kEpsilon);
      plain.rows[i] += mass;
      plain.columns[j] += mass;
    }
  }
  plain = matrix.collect(plain);
  const Communicator& comm = matrix.comm();
  const LineValues& picked = sketch.candidate_masses;
  const LineValues& rest = sketch.remainder.masses;
  const double total = sum(comm, plain.rows);
  const double allowed = total * (format == Format::float64 ? 1e-12 : 1e-5);
  EXPECT_LT(deviation(comm, added(picked.rows, 1, rest.rows), plain.rows), allowed);
  EXPECT_LT(deviation(comm, added(picked.columns, 1, rest.columns), plain.columns), allowed);
  EXPECT_GT(sketch.remainder.share, 0.2);
  EXPECT_LT(std::abs(sum(comm, sketch.sampling_errors.rows)), 0.04 * total);
}

TEST(SketchOnRanks, SumsAreThePlainOnesAndTheSampleIsUnbiased) {
  otdist::Run run({.comm = world()});
  const CostMatrix matrix = matrix_of(mixture({.rows = 500, .separation = 0.5, .weighted = true}),
                                      mixture({.rows = 450, .seed = 1, .separation = 0.5}), 2, run);
  on_each_target([&] {
    expect_sketch_accounts_for_plan(matrix, Format::float32, run);
    expect_sketch_accounts_for_plan(matrix, Format::float64, run);
  });
}

TEST(CloudOnRanks, CoarseningKeepsEveryClassMass) {
  otdist::Run run({.comm = world()});
  const Dataset whole = mixture({.rows = 900, .classes = 11, .weighted = true});
  const Sample sample =
      prepare(share_of(whole), share_of(whole), {}, {.labels = LabelUse::classes}, run).a.all;
  const Cloud cloud = coarsen(world(), make_cloud(world(), sample, sample.labels, 11), 8);
  Vector masses(11);
  for (std::size_t k = 0; k < cloud.size(); ++k)
    masses[cloud.whole->label_ids[cloud.labels[k]]] += cloud.weights[k];
  all_reduce(world(), masses);
  EXPECT_LT(cloud.total, 900 / 6);
  EXPECT_LT(deviation({}, masses, sample.classes.masses), 1e-14);
}

}  // namespace
}  // namespace otdist::testing
