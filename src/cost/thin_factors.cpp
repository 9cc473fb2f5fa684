#include "cost/thin_factors.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/blas.hpp"

namespace otdist {
namespace {

/// Some labels' numbers, side by side.
struct Gathered {
  Buffer<float> means;
  Buffer<float> rows;
  std::vector<std::size_t> starts;  ///< Of each label in `rows`, and the end.

  void fill(const ThinFactors& all, std::span<const std::size_t> labels) {
    starts.assign(1, 0);
    for (const std::size_t k : labels) starts.push_back(starts.back() + all.labels[k].rank);
    means.resize(labels.size() * all.width);
    rows.resize(starts.back() * all.width);
    for (std::size_t k = 0; k < labels.size(); ++k) {
      const ThinFactors::Label& label = all.labels[labels[k]];
      std::copy_n(all.means.data() + labels[k] * all.width, all.width,
                  means.data() + k * all.width);
      std::copy_n(all.rows.data() + label.first_row * all.width, label.rank * all.width,
                  rows.data() + starts[k] * all.width);
    }
  }
};

double bound_for(const ThinFactors::Label& x, const ThinFactors::Label& y, double cosine,
                 double squares, double error) {
  const auto rank = static_cast<double>(std::min(x.rank, y.rank));
  const double overlap =
      x.thin && y.thin ? std::min(std::sqrt(rank * squares) + 4 * error, 1.0) : 1;
  const auto apart = [](double one, double other, double alike) {
    return square(one - other) + 2 * one * other * (1 - alike);
  };
  const double squared = apart(x.mean_length, y.mean_length, std::min(cosine + error, 1.0)) +
                         apart(x.norm, y.norm, overlap);
  return square(std::max(std::sqrt(squared) * (1 - error) - x.slack - y.slack, 0.0));
}

}  // namespace

std::vector<double> thin_bounds(const ThinFactors& a, std::span<const std::size_t> rows,
                                const ThinFactors& b, std::span<const std::size_t> columns) {
  thread_local Gathered left;
  thread_local Gathered right;
  thread_local Buffer<float> cosines;
  thread_local Buffer<float> products;
  left.fill(a, rows);
  right.fill(b, columns);
  const std::size_t stride = right.starts.back();
  cosines.resize(rows.size() * columns.size());
  products.resize(left.starts.back() * stride);
  multiply_transposed(left.means.data(), right.means.data(), rows.size(), columns.size(), a.width,
                      cosines.data(), columns.size());
  multiply_transposed(left.rows.data(), right.rows.data(), left.starts.back(), stride, a.width,
                      products.data(), stride);

  const double error = (std::sqrt(static_cast<double>(a.width)) + 8) * kRoundoff<float>;
  std::vector<double> bounds(cosines.size());
  std::vector<float> squares(stride);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::ranges::fill(squares, 0.0F);
    for (std::size_t row = left.starts[i]; row < left.starts[i + 1]; ++row) {
      const float* values = products.data() + row * stride;
      for (std::size_t k = 0; k < stride; ++k) squares[k] += square(values[k]);
    }
    for (std::size_t j = 0; j < columns.size(); ++j) {
      double sum = 0;
      for (std::size_t k = right.starts[j]; k < right.starts[j + 1]; ++k) sum += squares[k];
      const std::size_t pair = i * columns.size() + j;
      bounds[pair] = bound_for(a.labels[rows[i]], b.labels[columns[j]], cosines[pair], sum, error);
    }
  }
  return bounds;
}

}  // namespace otdist
