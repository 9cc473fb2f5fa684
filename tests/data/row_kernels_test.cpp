#include "data/row_kernels.hpp"

#include <gtest/gtest.h>

#include "data/rows.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

TEST(RowKernels, MatchPlainSumsAtEveryWidth) {
  for (const std::size_t width : {1, 2, 3, 4, 5, 8, 13, 16, 43}) {
    const Dataset dataset = mixture(
        {.rows = 150, .width = width, .seed = width, .weighted = true, .doubles = width % 2 == 1});
    const std::vector<double> x = values_of(dataset);
    const Rows rows(dataset.features);
    const Range range{3, 141};
    const std::size_t side = round_up(width, kernels::kOuterStep);
    std::vector<double> squares(range.size());
    std::vector<double> offsets(width, 1);
    std::vector<double> products(side * side, 1);
    kernels::squared_distances(rows, range, x.data(), squares.data());
    kernels::add_offsets(rows, range, dataset.weights.data(), x.data(), offsets.data());
    kernels::add_outer_products(rows, range, dataset.weights.data(), x.data(), products.data(),
                                side);

    for (std::size_t row = range.begin; row < range.end; ++row) {
      const auto gap = [&](std::size_t k) { return x[row * width + k] - x[k]; };
      for (std::size_t j = 0; j < width; ++j) {
        squares[row - range.begin] -= square(gap(j));
        offsets[j] -= dataset.weights[row] * gap(j);
        for (std::size_t i = j; i < width; ++i)
          products[j * side + i] -= dataset.weights[row] * gap(i) * gap(j);
      }
    }
    for (const double rest : squares) EXPECT_NEAR(rest, 0, 1e-9) << width;
    for (std::size_t j = 0; j < width; ++j) {
      EXPECT_NEAR(offsets[j], 1, 1e-9) << width;
      for (std::size_t i = j; i < width; ++i) EXPECT_NEAR(products[j * side + i], 1, 1e-9) << width;
    }
  }
}

}  // namespace
}  // namespace otdist::testing
