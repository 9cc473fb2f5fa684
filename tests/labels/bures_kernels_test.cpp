#include "solver/bures_kernels.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/random.hpp"
#include "parallel/threads.hpp"
#include "solver/bures_dense.hpp"
#include "solver/bures_roots.hpp"
#include "support/targets.hpp"

namespace otdist {
namespace {

using testing::on_each_target;

template <class Real>
struct Matrix {
  std::size_t rows;
  std::size_t columns;
  std::size_t stride = round_up(columns, 16);
  Buffer<Real> values = Buffer<Real>(rows * stride, Real{0});

  Real& operator()(std::size_t row, std::size_t column) { return values[row * stride + column]; }
  [[nodiscard]] kernels::PaddedRows<Real> view() const { return {values.data(), rows, stride}; }
};

template <class Real>
void expect_plain_products(std::size_t rows, std::size_t columns, std::size_t width) {
  RandomStream random(rows, columns);
  Matrix<Real> left{rows, width};
  Matrix<Real> right{columns, width};
  for (Matrix<Real>* matrix : {&left, &right}) {
    for (std::size_t k = 0; k < matrix->rows * width; ++k) {
      (*matrix)(k / width, k % width) = static_cast<Real>(random.bits() % 17) - 8;
    }
  }
  std::vector<double> out(rows * columns);
  kernels::dot_products(left.view(), right.view(), {out.data(), 1, rows}, false);
  for (std::size_t k = 0; k < out.size(); ++k) {
    double sum = 0;
    for (std::size_t j = 0; j < width; ++j) sum += left(k % rows, j) * right(k / rows, j);
    ASSERT_EQ(out[k], sum) << rows << " × " << columns << " × " << width << ", entry " << k;
  }
}

TEST(BuresKernels, ProductsMatchPlainLoops) {
  on_each_target([] {
    for (const std::size_t rows : {1, 4, 5, 11}) {
      for (const std::size_t width : {1, 17, 1500}) {
        for (const std::size_t columns : {2, 7, 50}) {
          expect_plain_products<float>(rows, columns, width);
          expect_plain_products<double>(rows, columns, width);
        }
      }
    }
  });
}

/// Applies a random reflection to the vectors of `length` entries, `step` apart, that start at each
/// of `count` multiples of `start`.
void reflect(double* values, std::size_t count, std::size_t start, std::size_t length,
             std::size_t step, RandomStream& random) {
  std::vector<double> normal(length);
  double squared = 0;
  for (double& entry : normal) squared += square(entry = random.normal());
  for (double* x = values; x != values + count * start; x += start) {
    double along = 0;
    for (std::size_t k = 0; k < length; ++k) along += normal[k] * x[k * step];
    for (std::size_t k = 0; k < length; ++k) x[k * step] -= 2 * along / squared * normal[k];
  }
}

/// A dense matrix with `rank` singular values that fall from 1 over `decades`, and their sum.
struct Known {
  Matrix<double> matrix;
  double sum = 0;

  Known(std::size_t rows, std::size_t columns, std::size_t rank, double decades)
      : matrix{rows, columns} {
    for (std::size_t k = 0; k < rank; ++k) {
      sum += matrix(k, k) =
          std::pow(10, -decades * static_cast<double>(k) / static_cast<double>(rank));
    }
    RandomStream random(rows, rank);
    for (int round = 0; round < 3; ++round) {
      reflect(matrix.values.data(), rows, matrix.stride, columns, 1, random);
      reflect(matrix.values.data(), columns, 1, rows, matrix.stride, random);
    }
  }

  void expect_within(Interval bounds, double relative) const {
    EXPECT_LE(bounds.lower, sum * (1 + 2e-15)) << matrix.rows << " rows";
    EXPECT_GE(bounds.upper, sum * (1 - 2e-15)) << matrix.rows << " rows";
    EXPECT_LE(bounds.width(), relative * sum + 1e-25) << matrix.rows << " rows";
  }
};

void expect_sums(const std::vector<Known>& batch, RootRule rule, double relative) {
  SingularValueSums sums;
  sums.reset(batch.back().matrix.rows);
  for (const Known& known : batch) sums.add(known.matrix.view());
  const auto bounds = sums.finish(rule);
  for (std::size_t lane = 0; lane < batch.size(); ++lane) {
    batch[lane].expect_within(bounds[lane], relative);
  }
}

TEST(BuresKernels, SumSingularValuesSideBySide) {
  std::vector<Known> mild;
  std::vector<Known> steep;
  std::vector<Known> deficient;
  for (const std::size_t rows : {1, 2, 3, 5, 8, 13, 37, 64}) {
    mild.emplace_back(rows, rows + 3, rows, 1);
    steep.emplace_back(rows, rows, rows, 12);
    deficient.emplace_back(rows, 70, rows / 2, 0);
  }
  on_each_target([&] {
    expect_sums(mild, RootRule::coarse, 2e-6);
    expect_sums(mild, RootRule::fine, 2e-12);
    expect_sums(steep, RootRule::fine, 1e-5);
    expect_sums(deficient, RootRule::fine, 1e-5);
  });
}

TEST(BuresKernels, SumSingularValuesOfOneLargeMatrix) {
  for (const std::size_t rows : {65, 72, 203}) {
    on_each_target([&] {
      expect_sums({Known(rows, 210, rows, 1)}, RootRule::fine, 2e-11);
      expect_sums({Known(rows, rows, rows - 9, 6)}, RootRule::coarse, 1e-5);
    });
  }
  // On one thread, as LAPACK's threads crawl on a busy machine.
  parallel_for(2, [](std::size_t task, std::size_t) {
    if (task > 0) return;
    expect_sums({Known(SingularValueSums::kFewestRowsForLapack, 8, 8, 1)}, RootRule::fine, 1e-3);
  });
}

TEST(BuresKernels, NewtonSchulzSumsSingularValues) {
  for (const double accuracy : {1e-4, 1e-10}) {
    for (const Known& known : {Known(1, 1, 1, 0), Known(9, 12, 4, 0), Known(30, 30, 30, 14)}) {
      known.expect_within(
          newton_schulz_sum(known.matrix.view(), known.matrix.columns, accuracy * known.sum),
          accuracy);
    }
  }
}

}  // namespace
}  // namespace otdist
