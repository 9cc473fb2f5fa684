#include "cost/given_cost.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "otdist/error.hpp"
#include "parallel/agreement.hpp"

namespace otdist {
namespace {

/// Of the typical cost. Cosine costs in float32 fall this far below 0.
constexpr double kNegativeByRounding = 1e-4;

/// Large, but such that a function may form every difference of two rows.
std::size_t rows_per_call(std::size_t width) {
  return std::clamp<std::size_t>(
      static_cast<std::size_t>(std::sqrt(0x1p25 / static_cast<double>(width))), 64, 1024);
}

Features as_doubles(const Rows& rows, Range range) {
  std::vector<double> values;
  values.reserve(range.size() * rows.width());
  for (std::size_t row = range.begin; row < range.end; ++row) {
    rows.visit(row, [&](const auto* x) { values.insert(values.end(), x, x + rows.width()); });
  }
  return Features::own(std::move(values), rows.width());
}

/// Collective. Calls `use(row, first column, costs)` until every entry has come once.
void evaluate(const Communicator& comm, const FeatureCost& cost, const Rows& a, const Rows& b,
              FunctionRef<void(std::size_t, std::size_t, std::span<const double>)> use) {
  const std::size_t step = rows_per_call(a.width());
  agree_on_failure(comm, [&] {
    Buffer<double> costs(std::min(step, a.size()) * std::min(step, b.size()));
    for (std::size_t i = 0; i < a.size(); i += step) {
      const Features left = as_doubles(a, {i, std::min(i + step, a.size())});
      for (std::size_t j = 0; j < b.size(); j += step) {
        const Features right = as_doubles(b, {j, std::min(j + step, b.size())});
        const std::span block(costs.data(), left.rows * right.rows);
        cost(left, right, block.data());
        if (!std::ranges::all_of(block, [](double c) { return std::isfinite(c); })) {
          throw InputError("the feature cost gave NaN or infinity; return finite costs");
        }
        for (std::size_t k = 0; k < left.rows; ++k) {
          use(i + k, j, block.subspan(k * right.rows, right.rows));
        }
      }
    }
  });
}

std::vector<std::size_t> offsets_by_sample_row(const Block& block, std::size_t stride) {
  std::vector<std::size_t> offsets(block.piece.total);
  for (std::size_t k = 0; k < block.size(); ++k) offsets[block.sample_rows[k]] = k * stride;
  return offsets;
}

}  // namespace

GivenCost::GivenCost(const Communicator& comm, const FeatureCost& cost, double typical,
                     const Block& rows, const Block& columns)
    : values_(rows.size() * columns.size()),
      row_offsets_(offsets_by_sample_row(rows, columns.size())),
      column_offsets_(offsets_by_sample_row(columns, 1)) {
  double least = 0;
  evaluate(comm, cost, rows.rows, columns.rows,
           [&](std::size_t row, std::size_t column, std::span<const double> costs) {
             const auto [low, high] = std::ranges::minmax(costs);
             least = std::min(least, low);
             largest_ = std::max(largest_, high);
             std::ranges::transform(costs, &values_[row * columns.size() + column],
                                    [](double c) { return std::max(c, 0.0); });
           });
  largest_ = all_max(comm, largest_);
  least = all_min(comm, least);
  if (least < -kNegativeByRounding * typical) {
    throw InputError(
        fmt::format("the feature cost gave {:g}; return costs that are not negative", least));
  }
}

std::vector<std::size_t> GivenCost::offsets(const Block& block, bool of_rows) const {
  std::vector<std::size_t> places = block.sample_rows;
  for (std::size_t& place : places) place = (of_rows ? row_offsets_ : column_offsets_)[place];
  return places;
}

double mean_cost(const Communicator& comm, const FeatureCost& cost, const Sample& a,
                 const Sample& b) {
  const std::vector<double> weights = all_join(comm, b.weights);
  double sum = 0;
  evaluate(comm, cost, a.rows, b.rows.all_join(comm),
           [&](std::size_t row, std::size_t column, std::span<const double> costs) {
             sum += a.weights[row] *
                    std::transform_reduce(
                        costs.begin(), costs.end(), &weights[column], 0.0, std::plus(),
                        [](double c, double weight) { return std::abs(c) * weight; });
           });
  return all_sum(comm, sum);
}

}  // namespace otdist
