#include "distance/slicing/kernels.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "distance/slicing/directions.hpp"
#include "solver/line_kernels.hpp"
#include "support/targets.hpp"

namespace otdist {
namespace {

using testing::on_each_target;

std::vector<double> normals(std::size_t count, std::uint64_t key) {
  RandomStream random(1, key);
  std::vector<double> values(count);
  for (double& value : values) value = random.normal();
  return values;
}

void expect_weighted_norm_matches_a_plain_loop(std::size_t count) {
  const std::vector<double> values = normals(count, 0);
  std::vector<double> weights = normals(count, 1);
  for (double& weight : weights) weight *= weight;
  for (const double p : {1.0, 1.5, 2.0, 60.0}) {
    double sum = 0;
    for (std::size_t k = 0; k < count; ++k) sum += weights[k] * std::pow(std::abs(values[k]), p);
    for (const double scale : {1e-200, 1.0, 1e200}) {
      std::vector<double> scaled = values;
      for (double& value : scaled) value *= scale;
      EXPECT_NEAR(kernels::weighted_norm(scaled.data(), weights.data(), count, p) / scale,
                  std::pow(sum, 1 / p), 1e-13);
    }
  }
}

TEST(Kernels, WeightedNormMatchesAPlainLoopAtAnyScale) {
  on_each_target([] {
    for (const std::size_t count : {1, 7, 8, 37}) expect_weighted_norm_matches_a_plain_loop(count);
  });
}

template <class Real>
void expect_line_kernels_match_plain_loops(std::size_t count) {
  const std::vector<double> wide = normals(count, 2);
  const std::vector<Real> values(wide.begin(), wide.end());
  const std::vector<double> weights = normals(count, 3);
  std::vector<Real> mapped(count);
  kernels::apply_affine({0.5, -2}, values.data(), count, mapped.data());
  double largest = 0;
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const double x = 0.5 - 2 * static_cast<double>(values[k]);
    EXPECT_NEAR(mapped[k], x, 1e-6);
    largest = std::max<double>(largest, std::abs(values[k]));
    sum += weights[k] * (1 - 3 * x + 0.25 * x * x * x);
  }
  EXPECT_EQ(kernels::largest_magnitude(values.data(), count), largest);
  EXPECT_NEAR(kernels::polynomial_sum(std::vector<double>{1, -3, 0, 0.25}, {0.5, -2}, values.data(),
                                      weights.data(), count),
              sum, 1e-11);
}

TEST(Kernels, LineKernelsMatchPlainLoops) {
  on_each_target([] {
    for (const std::size_t count : {1, 16, 53}) {
      expect_line_kernels_match_plain_loops<float>(count);
      expect_line_kernels_match_plain_loops<double>(count);
    }
  });
}

TEST(Kernels, NormalsFollowTheNormalLaw) {
  RandomStream random(3, 4);
  std::vector<float> values(40'001);
  kernels::draw_normals(random, values);
  std::ranges::sort(values);
  double widest = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double below = std::erfc(-values[k] / std::numbers::sqrt2) / 2;
    widest = std::max(widest, std::abs(below - static_cast<double>(k) / 40'000));
  }
  EXPECT_LT(widest, 0.01);  // Kolmogorov's test at about 0.1%.
}

// The ranks of one job may run on different processors, and must draw the same directions.
TEST(Kernels, NormalsDoNotDependOnTheInstructionSet) {
  const auto draw = [] {
    RandomStream random(5, 6);
    std::vector<float> values(301);
    kernels::draw_normals(random, values);
    return values;
  };
  const std::vector<float> best = draw();
  on_each_target(
      [&] { EXPECT_THAT(draw(), ::testing::Pointwise(::testing::FloatNear(1e-5F), best)); });
}

TEST(Directions, AreUnitVectorsWithUncorrelatedEntries) {
  constexpr std::size_t kWidth = 36;
  constexpr std::size_t kDraws = 4'000;
  for (const Directions& directions : {Directions(kWidth, 1), Directions({3, 2, 6}, 1)}) {
    std::vector<double> products(kWidth * kWidth);
    std::vector<float> theta(kWidth);
    for (std::size_t draw = 0; draw < kDraws; ++draw) {
      directions.draw(draw, theta.data());
      EXPECT_NEAR(std::inner_product(theta.begin(), theta.end(), theta.begin(), 0.0), 1, 1e-6);
      for (std::size_t k = 0; k < products.size(); ++k) {
        products[k] += theta[k / kWidth] * theta[k % kWidth] * kWidth / kDraws;
      }
    }
    for (std::size_t k = 0; k < products.size(); ++k) {
      EXPECT_NEAR(products[k], k / kWidth == k % kWidth ? 1 : 0, 0.15);
    }
  }
}

TEST(Directions, AConvolutionRepeatsItsKernelOverTheImageAndReachesEveryPixel) {
  std::vector<float> theta(16);
  Directions({4, 1, 4}, 0).draw(5, theta.data());
  for (const std::size_t corner : {2, 8, 10}) {
    for (const std::size_t tap : {1, 4, 5}) {
      EXPECT_NEAR(theta[corner + tap] * theta[0], theta[corner] * theta[tap], 1e-7);
    }
  }
  theta.resize(7 * 11 * 3);
  Directions({7, 11, 3}, 0).draw(5, theta.data());
  EXPECT_EQ(std::ranges::count(theta, 0), 0);
}

}  // namespace
}  // namespace otdist
