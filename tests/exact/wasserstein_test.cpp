#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "data/prepare.hpp"
#include "exact/shortest_paths.hpp"
#include "otdist/measures.hpp"
#include "solver/dense/exact.hpp"
#include "solver/exact.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

Result on_ranks(const Dataset& a, const Dataset& b, const TransportOptions& options = {}) {
  return wasserstein(share_of(a), share_of(b), options, {.comm = world()});
}

void expect_encloses(const Result& result, double truth) {
  EXPECT_LE(*result.lower_bound, truth * (1 + 1e-12));
  EXPECT_GE(*result.upper_bound, truth * (1 - 1e-12));
}

void expect_optimal(const Dataset& a, const Dataset& b, const TransportOptions& options = {}) {
  std::vector results = {on_ranks(a, b, options)};
  // Without memory to spare, one rank cannot store a small problem either.
  if (world().size() == 1) results.push_back(wasserstein(a, b, options, {.memory = 1 << 20}));
  if (world().rank() > 0) return;
  const double truth = least_cost(problem_between(a, b, options.p));
  for (const Result& result : results) {
    EXPECT_TRUE(result.converged);
    expect_encloses(result, truth);
    EXPECT_LE(*result.upper_bound - *result.lower_bound,
              std::max(options.solver.tolerance.value_or(1e-6) * std::min(truth, *result.scale),
                       1e-10 * std::max(truth, *result.scale)));
  }
}

/// `change` gets each value with its row.
template <class Change>
Dataset changed(Dataset dataset, Change change) {
  std::vector<double> values = values_of(dataset);
  const std::size_t width = dataset.features.width;
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = change(values[k], k / width);
  dataset.features = Features::own(std::move(values), width);
  return dataset;
}

TEST(DenseExactSolver, AgreesWithShortestPathsOnTiesAndUnevenWeights) {
  DenseExactSolver solver;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    RandomStream random(seed, 0);
    const auto side = [&](std::uint64_t key) {
      const Dataset points = mixture({.rows = 1 + random.bits() % 14,
                                      .width = 2,
                                      .classes = 0,
                                      .seed = 2 * seed + key,
                                      .weighted = seed % 2 == 0});
      return seed % 3 == 0 ? changed(points, [](double x, std::size_t) { return std::round(x); })
                           : points;
    };
    const Dataset a = side(0);
    const Problem problem = problem_between(a, side(1), 2);
    const Interval cost = solver.solve(problem.a, problem.b, problem.costs);
    EXPECT_NEAR(cost.lower, least_cost(problem), 1e-11) << seed;
    EXPECT_LE(cost.width(), 1e-11) << seed;
  }
}

TEST(WassersteinOnRanks, AgreesWithShortestPaths) {
  std::uint64_t seed = 0;
  for (const std::size_t width : {1, 2, 40, 300}) {
    for (const double p : {1.0, 2.0, 3.5}) {
      SCOPED_TRACE(++seed);
      const bool weighted = seed % 2 == 0;
      expect_optimal(mixture({.rows = 100, .width = width, .seed = seed, .weighted = weighted}),
                     mixture({.rows = seed % 3 == 0 ? 100U : 65U,
                              .width = width,
                              .seed = 50 + seed,
                              .doubles = false}),
                     {.p = p});
    }
  }
}

TEST(WassersteinOnRanks, HandlesFewerRowsThanRanks) {
  expect_optimal(mixture({.rows = 5, .seed = 1}), mixture({.rows = 2, .seed = 2}));
  expect_optimal(mixture({.rows = 1, .seed = 1}), mixture({.rows = 300, .seed = 2}));
}

TEST(WassersteinOnRanks, HandlesTiesOutliersAndExtremeScales) {
  for (const std::size_t width : {3, 30}) {
    SCOPED_TRACE(width);
    const Dataset a = mixture({.rows = 90, .width = width, .seed = 1});
    const Dataset b = mixture({.rows = 70, .width = width, .seed = 2, .weighted = true});
    const auto signs = [](double x, std::size_t) { return x > 2 ? 1.0 : 0.0; };
    expect_optimal(changed(a, signs), changed(b, signs), {.p = 1});
    expect_optimal(changed(a, [](double x, std::size_t row) { return row == 7 ? 1e5 * x : x; }), b);
    expect_optimal(changed(a, [](double x, std::size_t) { return x + 1e4; }), b);
    const auto shrunk = [](double x, std::size_t) { return 1e-25 * x; };
    expect_optimal(changed(a, shrunk), changed(b, shrunk));
    expect_optimal(a, b, {.solver = {.tolerance = 1e-10}});
  }
}

TEST(WassersteinOnRanks, NeedsAFinerFormatWhereEveryEntryTies) {
  const Dataset point = mixture({.rows = 1, .width = 30, .seed = 1});
  const Dataset b = mixture({.rows = 700, .width = 30, .seed = 2});
  const Result result = on_ranks(rows_of(point, std::vector<std::size_t>(60, 0)), b);
  EXPECT_TRUE(result.converged);
  const std::vector<double> costs = problem_between(point, b, 2).costs;
  expect_encloses(result, std::reduce(costs.begin(), costs.end()) / 700);
}

TEST(WassersteinOnRanks, IsZeroAgainstItselfAndTheShiftAgainstAShiftedCopy) {
  for (const std::size_t width : {2, 30}) {
    const Dataset a = mixture({.rows = 400, .width = width, .seed = 1, .weighted = true});
    std::vector<std::size_t> backwards(400);
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    const Result same = on_ranks(a, rows_of(a, backwards), {.p = 1});
    EXPECT_TRUE(same.converged);
    EXPECT_EQ(*same.cost, 0);
    const Result shifted = on_ranks(a, changed(a, [](double x, std::size_t) { return x + 0.5; }));
    EXPECT_TRUE(shifted.converged);
    expect_encloses(shifted, 0.25 * static_cast<double>(width));
  }
}

TEST(WassersteinOnRanks, KeepsValidBoundsWhenStoppedEarly) {
  const Dataset a = mixture({.rows = 120, .seed = 1});
  const Dataset b = mixture({.rows = 90, .seed = 2});
  const double truth = least_cost(problem_between(a, b, 2));
  const std::int64_t needed = on_ranks(a, b).run.iterations;
  for (const std::int64_t limit : {std::int64_t{1}, needed / 2, needed - 3}) {
    const Result result = on_ranks(a, b, {.solver = {.max_iterations = limit}});
    EXPECT_TRUE(limit > 1 || !result.converged);
    EXPECT_TRUE(std::isfinite(*result.upper_bound));
    expect_encloses(result, truth);
  }
}

/// Optimality needs no reference: the plan has the weights, and the potentials prove its cost.
void expect_proof(const CostMatrix& matrix, const Transport& transport) {
  const Communicator& comm = matrix.comm();
  EXPECT_TRUE(transport.converged);
  const LineValues sent = transport.plan.marginals();
  EXPECT_LT(deviation(comm, sent.rows, matrix.rows().piece.weights), 1e-13);
  EXPECT_LT(deviation(comm, sent.columns, matrix.columns().piece.weights), 1e-13);
  const Pattern& pattern = transport.plan.pattern();
  EXPECT_LT(all_sum(comm, pattern.size()),
            matrix.rows().piece.total + matrix.columns().piece.total);

  const LineValues sides = matrix.spread(transport.potentials);
  EntryReader reader(matrix);
  Vector gains(sides.rows.size());
  double cost = 0;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    for (std::size_t j = 0; j < sides.columns.size(); ++j) {
      gains[i] = std::max(gains[i], sides.rows[i] + sides.columns[j] - reader.cost(i, j));
    }
    for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      cost += transport.plan.masses()[k] * reader.cost(i, pattern.columns[k]);
    }
  }
  cost = all_sum(comm, cost);
  gains = matrix.rows().axis.collect(gains, Reduce::max);
  const double dual = dot(comm, sent.rows, added(transport.potentials.rows, -1, gains)) +
                      dot(comm, sent.columns, transport.potentials.columns);
  EXPECT_NEAR(transport.linear_cost, cost, 1e-12 * cost);
  EXPECT_NEAR(dual, cost, 1e-6 * cost);
  EXPECT_LE(transport.cost.lower, cost);
}

TEST(SolveExactOnRanks, GivesAVertexAndItsProof) {
  for (const std::size_t width : {1, 2, 32}) {
    SCOPED_TRACE(width);
    otdist::Run run({.comm = world()});
    const PreparedPair data =
        prepare(share_of(mixture({.rows = 500, .width = width, .seed = 1, .weighted = true})),
                share_of(mixture({.rows = 800, .width = width, .seed = 2})), {}, {}, run);
    const CostMatrix matrix = CostMatrix::between(world(), make_cloud(world(), data.a.all),
                                                  make_cloud(world(), data.b.all), {});
    const Accuracy accuracy{.tolerance = 1e-6,
                            .scale = data.a.all.variance + data.b.all.variance,
                            .max_iterations = 1'000'000};
    expect_proof(matrix, solve_exact(matrix, accuracy, run));
  }
}

}  // namespace
}  // namespace otdist::testing
