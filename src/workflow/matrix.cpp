#include <fmt/format.h>

#include "otdist/error.hpp"
#include "workflow/overview.hpp"
#include "workflow/shelf.hpp"

namespace otdist {
namespace {

using Kind = MeasureTraits::Kind;

/// Neighbours come first, so that a fault in any dataset shows within the first few runs.
std::vector<Matrix::Pair> pairs_to_run(std::size_t count, Kind kind) {
  std::vector<Matrix::Pair> pairs;
  for (std::size_t gap = 1; gap < count; ++gap) {
    for (std::size_t a = 0; a + gap < count; ++a) {
      pairs.push_back({a, a + gap});
      if (kind == Kind::score) pairs.push_back({a + gap, a});
    }
  }
  if (kind == Kind::distance) return pairs;
  for (std::size_t a = 0; a < count; ++a) pairs.push_back({a, a});
  return pairs;
}

}  // namespace

Matrix matrix(const std::vector<Input>& datasets, const Comparison& comparison,
              const Context& context) {
  const std::size_t count = datasets.size();
  if (count < 2) throw InputError("a matrix takes two datasets or more");
  const Kind kind = comparison.traits.kind;
  Run run(context);
  Shelf shelf(run);
  Matrix table{.pairs = pairs_to_run(count, kind)};
  for (std::size_t k = 0; k < count; ++k) {
    shelf.add(datasets[k], comparison.read[0], fmt::format("dataset {}", k));
    table.names.push_back(shelf.name(k));
  }
  std::vector<PairShape> shapes;
  shapes.reserve(table.pairs.size());
  for (const auto& pair : table.pairs) shapes.push_back({shelf.shape(pair.a), shelf.shape(pair.b)});
  // Factors are float64, and have fewer rows than their classes.
  Crew crew(shapes, comparison.memory_need, {shelf.bytes(), 2 * shelf.bytes()}, run);
  shelf.stock(crew);

  std::vector<Result> results = crew.run_all(shapes, [&](std::size_t task, const Context& team) {
    const auto a = shelf.get(table.pairs[task].a, team);
    const auto b = shelf.get(table.pairs[task].b, team);
    return comparison.compute(*a, *b, team);
  });

  table.overview = overview_of(results, run);
  table.values.assign(count, std::vector<double>(count));
  for (std::size_t task = 0; task < results.size(); ++task) {
    auto& [a, b, result] = table.pairs[task];
    result = std::move(results[task]);
    table.values[a][b] = value_in(result);
    if (kind != Kind::score) table.values[b][a] = value_in(result);
  }
  return table;
}

}  // namespace otdist
