#include "data/preprocess.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "data/feature_sums.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// New rows of `width`, each written by `fill(row, out)`.
Rows transformed(const Rows& rows, std::size_t width,
                 FunctionRef<void(std::size_t, double*)> fill) {
  Buffer<double> values(rows.size() * width);
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t /*part*/) {
    for (std::size_t row = range.begin; row < range.end; ++row) fill(row, &values[row * width]);
  });
  return {std::move(values), width};
}

Rows unit_rows(const Rows& rows) {
  const std::vector<double> origin(rows.width());
  return transformed(rows, rows.width(), [&](std::size_t row, double* out) {
    const double length = std::sqrt(rows.squared_distance(row, origin.data()));
    rows.centred(row, origin.data(), length > 0 ? 1 / length : 0, out);
  });
}

/// Collective.
std::vector<double> feature_variances(const Communicator& comm, const Sample& sample) {
  const Rows& rows = sample.rows;
  return sum_per_feature(comm, rows, [&](Range range, double* sum) {
    std::vector<double> offsets(rows.width());
    for (std::size_t row = range.begin; row < range.end; ++row) {
      rows.centred(row, sample.mean.data(), std::sqrt(sample.weights[row]), offsets.data());
      for (std::size_t k = 0; k < offsets.size(); ++k) sum[k] += square(offsets[k]);
    }
  });
}

/// Divides each feature by the root of its variance, and drops those without any.
Rows standardized(const Rows& rows, const std::vector<double>& variances) {
  std::vector<std::size_t> columns;
  std::vector<double> factors;
  for (std::size_t k = 0; k < variances.size(); ++k) {
    if (variances[k] == 0) continue;
    columns.push_back(k);
    factors.push_back(1 / std::sqrt(variances[k]));
  }
  if (columns.empty()) {  // All rows are equal. One feature of zeros says so.
    columns = {0};
    factors = {0};
  }
  return transformed(rows, columns.size(), [&](std::size_t row, double* out) {
    rows.visit(row, [&](const auto* x) {
      for (std::size_t k = 0; k < columns.size(); ++k) out[k] = x[columns[k]] * factors[k];
    });
  });
}

/// Collective.
void standardize(const Communicator& comm, Sample& a, Sample& b) {
  std::vector<double> of_a = feature_variances(comm, a);
  std::vector<double> of_b = feature_variances(comm, b);
  if (of_a.size() == of_b.size()) {
    for (std::size_t k = 0; k < of_a.size(); ++k) {
      of_a[k] = of_b[k] = (of_a[k] + of_b[k]) / 2 + square(a.mean[k] - b.mean[k]) / 4;
    }
  }
  a.rows = standardized(a.rows, of_a);
  b.rows = standardized(b.rows, of_b);
}

}  // namespace

void preprocess(const Communicator& comm, Preprocess how, Sample& a, Sample& b) {
  if (how == Preprocess::none) return;
  if (how == Preprocess::unit) {
    a.rows = unit_rows(a.rows);
    b.rows = unit_rows(b.rows);
  } else {
    standardize(comm, a, b);
  }
  measure_sample(comm, a);
  measure_sample(comm, b);
}

}  // namespace otdist
