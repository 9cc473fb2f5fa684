#include "support/datasets.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "core/random.hpp"

namespace otdist::testing {
namespace {

template <class T>
std::vector<T> pick(const T* values, std::size_t width, const std::vector<std::size_t>& rows) {
  std::vector<T> picked;
  for (const std::size_t row : rows) {
    picked.insert(picked.end(), values + row * width, values + (row + 1) * width);
  }
  return picked;
}

}  // namespace

Dataset mixture(const Mixture& recipe) {
  Dataset dataset;
  std::vector<double> values;
  std::vector<std::int64_t> labels;
  for (std::size_t row = 0; row < recipe.rows; ++row) {
    const std::size_t label = row % std::max(recipe.classes, std::size_t{1});
    RandomStream of_class(recipe.seed, 2 * label);
    RandomStream of_row(recipe.seed, 2 * row + 1);
    for (std::size_t k = 0; k < recipe.width; ++k) {
      const double centre = recipe.separation * of_class.normal();
      const double deviation = 0.5 + of_class.uniform();
      values.push_back(recipe.shift + recipe.scale * (centre + deviation * of_row.normal()));
    }
    labels.push_back(static_cast<std::int64_t>(label));
    if (recipe.weighted) dataset.weights.push_back(0.1 + 2 * of_row.uniform());
  }
  dataset.features =
      recipe.doubles
          ? Features::own(values, recipe.width)
          : Features::own(std::vector<float>(values.begin(), values.end()), recipe.width);
  if (recipe.classes > 0) dataset.labels = labels;
  return dataset;
}

Dataset rows_of(const Dataset& whole, const std::vector<std::size_t>& rows) {
  const std::size_t width = whole.features.width;
  Dataset part{.origin = whole.origin};
  part.features = std::visit(
      [&](const auto* values) { return Features::own(pick(values, width, rows), width); },
      whole.features.values);
  std::visit(
      [&]<class List>(const List& labels) {
        if constexpr (!std::is_empty_v<List>) part.labels = pick(labels.data(), 1, rows);
      },
      whole.labels);
  if (!whole.weights.empty()) part.weights = pick(whole.weights.data(), 1, rows);
  return part;
}

Dataset reversed(const Dataset& whole) {
  std::vector<std::size_t> rows(whole.features.rows);
  std::iota(rows.rbegin(), rows.rend(), 0);
  return rows_of(whole, rows);
}

Dataset share_of(const Dataset& whole, const Communicator& comm) {
  const auto parts_before = [&](int end) {
    std::size_t parts = 0;
    for (int rank = 0; rank < end; ++rank) {
      parts += comm.size() >= 3 && rank % 3 == 1 ? 0 : static_cast<std::size_t>(rank) + 2;
    }
    return parts;
  };
  const auto first_row = [&](int rank) {
    return whole.features.rows * parts_before(rank) / std::max(parts_before(comm.size()), 1UL);
  };
  std::vector<std::size_t> rows(first_row(comm.rank() + 1) - first_row(comm.rank()));
  std::iota(rows.begin(), rows.end(), first_row(comm.rank()));
  return rows_of(whole, rows);
}

std::vector<double> values_of(const Dataset& dataset) {
  const std::size_t count = dataset.features.rows * dataset.features.width;
  return std::visit([&](const auto* values) { return std::vector<double>(values, values + count); },
                    dataset.features.values);
}

}  // namespace otdist::testing
