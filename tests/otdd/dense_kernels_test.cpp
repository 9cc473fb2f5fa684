#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "solver/dense/kernels.hpp"
#include "solver/dense/plan.hpp"
#include "support/targets.hpp"

namespace otdist::testing {
namespace {

constexpr std::size_t kRows = 7;
constexpr std::size_t kColumns = 19;
constexpr double kEpsilon = 0.3;

class DenseKernels : public ::testing::Test {
 protected:
  DenseKernels() {
    for (std::size_t i = 0; i < kRows; ++i) std::ranges::copy(drawn(kColumns), costs.row(i));
  }

  Vector drawn(std::size_t count) {
    return tabulate(count, [&](std::size_t) { return 0.1 + random.uniform(); });
  }

  RandomStream random{1, 0};
  DenseMatrix costs{kRows, kColumns, kNoEntry};
  LineValues weights{drawn(kRows), drawn(kColumns)};
  LineValues potentials{.columns = drawn(kColumns)};
};

TEST_F(DenseKernels, ProductsAreThoseOfThePlanThatThePotentialsDefine) {
  const LineValues by{drawn(kRows), drawn(kColumns)};
  on_each_target([&] {
    DensePlan plan(kRows, kColumns);
    plan.weigh(costs, weights, kEpsilon, potentials);
    const auto mass = [&](std::size_t i, std::size_t j) {
      const double gain = potentials.rows[i] + potentials.columns[j] - costs.row(i)[j];
      return weights.rows[i] * weights.columns[j] * std::exp(gain / kEpsilon);
    };
    const Vector times = plan.times(by.columns);
    for (std::size_t i = 0; i < kRows; ++i) {
      const auto across = [&](auto term) { return sum_over({}, kColumns, term); };
      EXPECT_NEAR(across([&](std::size_t j) { return mass(i, j); }), weights.rows[i], 1e-13);
      EXPECT_NEAR(across([&](std::size_t j) { return mass(i, j) * by.columns[j]; }), times[i],
                  1e-13);
    }
    for (std::size_t j = 0; j < kColumns; ++j) {
      const auto down = [&](auto term) {
        return sum_over({}, kRows,
                        [&](std::size_t i) { return by.rows[i] * mass(i, j) * term(i); });
      };
      EXPECT_NEAR(plan.transposed_times(by.rows)[j], down([](std::size_t) { return 1; }), 1e-13);
      EXPECT_NEAR(plan.gram_times(by.rows, by.columns)[j],
                  down([&](std::size_t i) { return times[i]; }), 1e-13);
      EXPECT_NEAR(plan.gram_diagonal(by.rows)[j], down([&](std::size_t i) { return mass(i, j); }),
                  1e-13);
    }
  });
}

TEST_F(DenseKernels, TopGainIsTheLargest) {
  on_each_target([&] {
    for (std::size_t i = 0; i < kRows; ++i) {
      const Vector gains = added(potentials.columns, -1, {costs.row(i), costs.row(i) + kColumns});
      const kernels::Gain top = kernels::top_gain(
          costs.row(i), costs.as_row(potentials.columns).data(), costs.stride(), -kInfinity);
      EXPECT_EQ(top.value, std::ranges::max(gains));
      EXPECT_EQ(gains.at(top.column), top.value);
    }
  });
}

}  // namespace
}  // namespace otdist::testing
