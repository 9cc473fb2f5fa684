#include "labels/label_distances.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/arithmetic.hpp"
#include "core/dense.hpp"
#include "core/random.hpp"
#include "data/prepare.hpp"
#include "labels/all_pairs.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Ids = std::vector<std::int64_t>;

/// A class by the definition, with its centred, weighted rows as columns.
struct PlainClass {
  VectorXd first;
  VectorXd offset;  ///< From the first row to the mean.
  MatrixXd columns;
  double squared_weights = 0;

  PlainClass(const Dataset& data, std::int64_t label) {
    const std::vector<double> values = values_of(data);
    const Eigen::Map<const MatrixXd> all(values.data(), as_index(data.features.width),
                                         as_index(data.features.rows));
    std::vector<Eigen::Index> rows;
    for (std::size_t row = 0; row < data.features.rows; ++row) {
      if (std::get<Ids>(data.labels)[row] == label) rows.push_back(as_index(row));
    }
    VectorXd weights = VectorXd::Ones(as_index(rows.size()));
    if (!data.weights.empty()) weights = VectorXd::Map(data.weights.data(), all.cols())(rows);
    weights /= weights.sum();
    squared_weights = weights.squaredNorm();
    first = all.col(rows[0]);
    columns = all(Eigen::all, rows).colwise() - first;
    offset = columns * weights;
    columns = (columns.colwise() - offset) * weights.cwiseSqrt().asDiagonal();
  }

  [[nodiscard]] double trace() const { return columns.squaredNorm(); }
  [[nodiscard]] double shift(const PlainClass& other) const {
    return ((first - other.first) + (offset - other.offset)).squaredNorm();
  }

  [[nodiscard]] double bures(const PlainClass& other) const {
    MatrixXd product = columns.transpose() * other.columns;
    VectorXd values(std::min(product.rows(), product.cols()));
    check_lapack(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', as_lapack(product.rows()),
                                as_lapack(product.cols()), product.data(),
                                as_lapack(product.rows()), values.data(), nullptr, 1, nullptr, 1));
    return shift(other) + trace() + other.trace() - 2 * values.sum();
  }
};

std::vector<PlainClass> plain_classes(const Dataset& data) {
  std::vector<PlainClass> classes;
  const std::int64_t last = std::ranges::max(std::get<Ids>(data.labels));
  for (std::int64_t label = 0; label <= last; ++label) classes.emplace_back(data, label);
  return classes;
}

/// A mixture with classes of these sizes, sorted by class.
Dataset with_sizes(Mixture recipe, const std::vector<std::size_t>& sizes) {
  Ids labels;
  for (std::size_t label = 0; label < sizes.size(); ++label) {
    labels.insert(labels.end(), sizes[label], static_cast<std::int64_t>(label));
  }
  recipe.rows = labels.size();
  Dataset data = mixture(recipe);
  data.labels = labels;
  return data;
}

/// The same rows, laid into a random subspace of `width` dimensions.
Dataset lifted(Dataset data, std::size_t width, std::uint64_t seed) {
  RandomStream random(seed, 0);
  MatrixXd basis(as_index(width), as_index(data.features.width));
  for (double& entry : basis.reshaped()) entry = random.normal();
  const MatrixXd rows =
      basis * MatrixXd::Map(values_of(data).data(), basis.cols(), as_index(data.features.rows));
  data.features = Features::own(std::vector(rows.data(), rows.data() + rows.size()), width);
  return data;
}

double from_points(LabelDistance& distance, LabelPair pair) {
  const LabelPoints row = distance.points(Side::row, std::array{pair.row});
  const LabelPoints column = distance.points(Side::column, std::array{pair.column});
  return std::min(distance.cap(), row.points.squared_distance(0, column.points, 0) + row.extras[0] +
                                      column.extras[0]);
}

struct Problem {
  Run run{{.comm = world()}};
  PreparedPair data;
  LabelDistances distances;

  Problem(const Dataset& a, const Dataset& b, const Inner& inner,
          const LabelAccuracy& accuracy = {})
      : data(prepare(share_of(a), share_of(b), {}, {.labels = LabelUse::classes}, run)),
        distances(class_distances(data.a.all, data.b.all, inner, accuracy, run)) {}
};

/// The bounds hold the truth and are as close as asked, and the points stay below it.
void expect_certified(const Dataset& a, const Dataset& b, double relative = 2.5e-5,
                      MatrixRoot root = MatrixRoot::eigen) {
  Problem problem(a, b, inner::Gaussian{root}, {.relative = relative, .absolute = kInfinity});
  const std::vector<PlainClass> rows = plain_classes(a);
  const std::vector<PlainClass> columns = plain_classes(b);
  const std::vector<LabelPair> pairs = all_pairs(rows.size(), columns.size());
  const std::vector<Interval> bounds = problem.distances.cross->solve(pairs);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    SCOPED_TRACE("pair " + std::to_string(pairs[k].row) + ", " + std::to_string(pairs[k].column));
    const PlainClass& row = rows[pairs[k].row];
    const PlainClass& column = columns[pairs[k].column];
    const double truth = row.bures(column);
    // The reference rounds too.
    const double doubt =
        1e-15 * (8 + std::sqrt(row.first.size())) * (row.trace() + column.trace() + truth);
    EXPECT_LE(bounds[k].lower, truth + doubt);
    EXPECT_GE(bounds[k].upper, truth - doubt);
    EXPECT_LE(bounds[k].width(), relative * truth + doubt);
    if (k % 3 == 0) {
      EXPECT_LE(from_points(*problem.distances.cross, pairs[k]), truth + doubt);
    }
  }
}

TEST(GaussianLabelsOnRanks, HoldTheTruthForEveryShape) {
  for (const std::size_t width : {1, 2, 7, 33, 80}) {
    for (const double relative : {2.5e-5, 2.5e-8}) {
      SCOPED_TRACE("width " + std::to_string(width));
      expect_certified(
          with_sizes({.width = width, .seed = 1, .weighted = true}, {1, 2, 5, 9, 30, 75, 300}),
          with_sizes({.width = width, .seed = 2, .doubles = false}, {90, 1, 3, 18, 70, 100}),
          relative);
    }
  }
}

TEST(GaussianLabelsOnRanks, NewtonSchulzHoldsTheTruth) {
  for (const double relative : {2.5e-5, 2.5e-8}) {
    expect_certified(with_sizes({.width = 20, .seed = 3}, {1, 4, 15, 60}),
                     lifted(with_sizes({.width = 6, .seed = 4}, {2, 12, 50}), 20, 5), relative,
                     MatrixRoot::newton_schulz);
  }
}

TEST(GaussianLabelsOnRanks, HoldTheTruthWithoutFullRank) {
  for (const double relative : {2.5e-5, 2.5e-8}) {
    expect_certified(lifted(with_sizes({.width = 3, .seed = 6}, {10, 40, 200}), 24, 7),
                     with_sizes({.width = 24, .seed = 8}, {12, 100}), relative);
  }
}

TEST(GaussianLabelsOnRanks, HoldTheTruthAtAnyScaleAndOffset) {
  const auto sample = [](std::uint64_t seed, double shift, double scale, bool doubles) {
    return with_sizes(
        {.width = 12, .seed = seed, .shift = shift, .scale = scale, .doubles = doubles},
        {1, 6, 40});
  };
  expect_certified(sample(1, 1e6, 1, true), sample(2, 1e6, 1, true), 2.5e-8);
  expect_certified(sample(1, 0, 1, false), sample(2, 1e6, 1, false));
  expect_certified(sample(1, 0, 1e-25, false), sample(2, 0, 1e-25, false));
  expect_certified(sample(1, 0, 1e30, false), sample(2, 0, 1e-30, false));
}

TEST(GaussianLabelsOnRanks, HoldTheTruthWithAnOutlier) {
  Dataset a = with_sizes({.width = 10, .seed = 1}, {8, 50});
  std::vector<double> values = values_of(a);
  for (std::size_t k = 0; k < 10; ++k) values[k] = values[values.size() - 1 - k] = 1e7;
  a.features = Features::own(std::move(values), 10);
  expect_certified(a, with_sizes({.width = 10, .seed = 2}, {5, 60}));
}

TEST(GaussianLabelsOnRanks, HoldTheTruthForFewWideRows) {
  expect_certified(with_sizes({.width = 6000, .seed = 1, .doubles = false}, {12, 3}),
                   with_sizes({.width = 6000, .seed = 2, .doubles = false}, {11, 13}));
}

// All but one singular value of the product are then rounding errors, and all add to the sum.
TEST(GaussianLabelsOnRanks, HoldTheTruthInFloat32ForRowsOnALine) {
  expect_certified(lifted(with_sizes({.width = 1, .seed = 1}, {20, 200}), 700, 3),
                   lifted(with_sizes({.width = 1, .seed = 2}, {200}), 700, 3), 1e-2);
}

TEST(GaussianLabelsOnRanks, HoldTheTruthForNearlyEqualClasses) {
  for (const double shift : {0.0, 1e6}) {
    const Dataset a = with_sizes({.width = 14, .shift = shift}, {3, 9, 60});
    for (const double step : {1e-1, 1e-2, 1e-3}) {
      std::vector<double> values = values_of(a);
      RandomStream random(1, 0);
      for (double& value : values) value += step * random.normal();
      Dataset b = a;
      b.features = Features::own(std::move(values), 14);
      expect_certified(a, b);
    }
  }
}

// Rounding errors add up, rather than cancel, where all features move together.
TEST(GaussianLabelsOnRanks, HoldTheTruthWhereFeaturesRepeat) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const auto repeated = [&](std::uint64_t key) {
      Dataset data = with_sizes({.width = 2, .seed = 2 * seed + key}, {2, 3, 12});
      std::vector<double> values;
      for (const double value : values_of(data)) values.insert(values.end(), 1000, value);
      data.features = Features::own(std::move(values), 2000);
      return data;
    };
    expect_certified(repeated(0), repeated(1));
  }
}

TEST(GaussianLabelsOnRanks, AClassIsAtZeroFromItsReorderedSelf) {
  const Dataset full = with_sizes({.width = 16, .weighted = true}, {1, 7, 30, 200});
  for (const Dataset& data : {full, lifted(full, 25, 1)}) {
    Problem problem(data, reversed(data), inner::Gaussian{}, {1, 2.5e-5, 1e-3});
    const std::vector<LabelPair> same = {{0, 0}, {1, 1}, {2, 2}, {3, 3}};
    for (const Interval bounds : problem.distances.cross->solve(same)) {
      EXPECT_EQ(bounds.lower, 0);
      EXPECT_LT(bounds.upper, 1e-16 * problem.data.a.all.variance);
    }
  }
}

TEST(GaussianLabelsOnRanks, SolveEachPairOnceWhoeverAsks) {
  const Dataset a = mixture({.rows = 400, .width = 3, .classes = 100});
  Problem problem(a, mixture({.width = 3}), inner::Gaussian{}, {2, 1e-6, 1});
  const std::vector<PlainClass> classes = plain_classes(a);
  const std::vector<LabelPair> pairs = all_pairs(100, 100);
  std::vector<LabelPair> some;
  for (std::size_t k = 0; k < pairs.size() && world().rank() != 1; k += 3 + world().rank()) {
    some.push_back(pairs[k]);
  }
  for (const auto& wanted : {some, pairs, some}) {
    const std::vector<Interval> bounds = problem.distances.within_a->solve(wanted);
    for (std::size_t k = 0; k < wanted.size(); k += 7) {
      const double truth = classes[wanted[k].row].bures(classes[wanted[k].column]);
      EXPECT_NEAR(bounds[k].middle(), truth, 1e-6 * truth + 1e-13);
    }
  }
  EXPECT_EQ(problem.run.label_pairs_solved, 100 * 99 / 2);
}

TEST(MomentLabelsOnRanks, FollowTheirDefinitions) {
  for (const std::size_t width : {1, 9}) {
    const Dataset a = with_sizes({.width = width, .shift = 1e6, .weighted = true}, {1, 4, 40});
    const Dataset b = with_sizes({.width = width, .seed = 1, .shift = 1e6}, {30'000, 2});
    Problem means(a, b, inner::Means{});
    Problem diagonal(a, b, inner::Diagonal{});
    Problem upper(a, b, inner::UpperBound{});
    EXPECT_TRUE(diagonal.distances.cross->closed_form());
    for (const LabelPair pair : all_pairs(3, 2)) {
      const PlainClass row(a, pair.row);
      const PlainClass column(b, pair.column);
      const double shift = row.shift(column);
      const double deviations =
          (row.columns.rowwise().norm() - column.columns.rowwise().norm()).squaredNorm();
      EXPECT_NEAR(from_points(*means.distances.cross, pair), shift, 1e-10);
      EXPECT_NEAR(from_points(*diagonal.distances.cross, pair), shift + deviations, 1e-10);
      EXPECT_NEAR(from_points(*upper.distances.cross, pair), shift + row.trace() + column.trace(),
                  1e-10);
    }
  }
}

TEST(MismatchLabelsOnRanks, CompareNames) {
  const Dataset a = mixture({.rows = 3, .classes = 3});
  Dataset b = a;
  b.labels = Ids{2, 7, 9};
  Problem problem(a, b, inner::Mismatch{});
  for (const LabelPair pair : all_pairs(3, 3)) {
    EXPECT_EQ(from_points(*problem.distances.cross, pair),
              pair.row == 2 && pair.column == 0 ? 0 : 1);
    EXPECT_EQ(from_points(*problem.distances.within_b, pair), pair.row == pair.column ? 0 : 1);
  }
  b.labels = Ids{5, 7, 9};
  EXPECT_THROW(Problem(a, b, inner::Mismatch{}), InputError);
}

Result gaussian_on_ranks(const Dataset& a, const Dataset& b) {
  return gaussian(share_of(a), share_of(b), {}, {.comm = world()});
}

TEST(GaussianMeasureOnRanks, UsesUnbiasedCovariances) {
  for (const std::size_t rows : {2, 9, 150}) {
    const Dataset a = mixture({.rows = rows, .width = 20, .classes = 1, .weighted = true});
    const Dataset b = mixture({.rows = 60, .width = 20, .classes = 1, .seed = 1, .separation = 0});
    std::array fits = {PlainClass(a, 0), PlainClass(b, 0)};
    for (PlainClass& fit : fits) fit.columns /= std::sqrt(1 - fit.squared_weights);
    const double truth = fits[0].bures(fits[1]);
    const Result result = gaussian_on_ranks(a, b);
    EXPECT_NEAR(result.cost.value(), truth, 1e-4 * truth);
    EXPECT_LE(result.lower_bound.value(), truth);
    EXPECT_GE(result.upper_bound.value(), truth);
    EXPECT_EQ(gaussian_on_ranks(a, reversed(a)).cost, 0);
  }
}

TEST(GaussianMeasureOnRanks, RefusesOneRow) {
  EXPECT_THROW(gaussian_on_ranks(mixture({}), mixture({.rows = 1, .classes = 1})), InputError);
}

}  // namespace
}  // namespace otdist::testing
