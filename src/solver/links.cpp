#include "solver/links.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace otdist {
namespace {

constexpr double kLeastShare = 0.01;
constexpr int kScouts = 4;

/// On the sides of the block: 1 for a line with far more than its weight, else 0.
LineValues flooded_lines(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const auto flooded = [](const Vector& weights, const Vector& picked, const Vector& rest) {
    return tabulate(weights.size(),
                    [&](std::size_t k) { return picked[k] + rest[k] > 2 * weights[k] ? 1 : 0; });
  };
  const LineValues& picked = sketch.candidate_masses;
  const LineValues& rest = sketch.remainder.masses;
  LineValues lines =
      matrix.spread({flooded(matrix.rows().piece.weights, picked.rows, rest.rows),
                     flooded(matrix.columns().piece.weights, picked.columns, rest.columns)});
  // Rows whose masses would have overflowed were moved instead.
  const Vector moved = matrix.rows().axis.spread(sketch.potentials.rows);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (sketch.swept.rows[i] - moved[i] > 10 * sketch.epsilon) lines.rows[i] = 1;
  }
  return lines;
}

std::size_t best_column(const Sketch& sketch, Range entries) {
  const Pattern& pattern = sketch.candidates.pattern();
  std::pair<double, std::size_t> best(-kInfinity, 0);
  for (std::size_t k = entries.begin; k < entries.end; ++k) {
    const double gain = sketch.swept.columns[pattern.columns[k]] - sketch.candidates.cost(k);
    if (gain > best.first) best = {gain, pattern.columns[k]};
  }
  return best.second;
}

/// Columns are in spatial order, so log-uniform steps along it reach every scale of distance.
std::size_t scout_from(std::size_t column, std::size_t columns, RandomStream& random) {
  constexpr double kShortest = 16;
  const auto count = static_cast<double>(columns);
  const auto step =
      static_cast<std::size_t>(kShortest * std::pow(count / kShortest, random.uniform())) % columns;
  return (random.bits() % 2 == 0 ? column + step : column + columns - step) % columns;
}

}  // namespace

Pattern support_of(const Sketch& sketch, Potentials potentials) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Vector& rows = matrix.rows().piece.weights;
  const Vector& columns = matrix.columns().piece.weights;
  SparsePlan plan = sketch.candidates.weigh(potentials, sketch.epsilon, Counting::with_its_kind);
  plan.prune({scaled(rows, kLeastShare), scaled(columns, kLeastShare)},
             {Vector(rows.size(), 1), Vector(columns.size(), 1)});
  return plan.pattern();
}

void add_links(Sketch& sketch, const Pattern& support, double depth, std::uint64_t seed) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Pattern& pattern = sketch.candidates.pattern();
  const LineValues flooded = flooded_lines(sketch);
  const std::size_t columns = matrix.columns().size();
  std::vector<std::vector<Candidates::Entry>> links(thread_count());
  std::vector<int> overlaps(thread_count());
  pattern.share_rows(
      [&](Range rows, std::size_t part) {
        EntryReader reader(matrix);
        std::vector<std::size_t> last_row_in(columns, rows.end);
        for (std::size_t i = rows.begin; i < rows.end && columns > 0; ++i) {
          const Range entries = pattern.row(i);
          for (std::size_t k = entries.begin; k < entries.end; ++k)
            last_row_in[pattern.columns[k]] = i;
          const auto is_flooded = [&](std::size_t j) {
            return flooded.rows[i] + flooded.columns[j] > 0;
          };
          const auto add = [&](std::size_t j) {
            if (last_row_in[j] == i || !reader.is_solved(i, j)) return;
            const double cost = reader.cost(i, j);
            const double gain = sketch.swept.rows[i] + sketch.swept.columns[j] - cost;
            const bool was_summed = gain > -(depth + 1) * sketch.epsilon;
            if (was_summed && !is_flooded(j)) return;
            if (was_summed) overlaps[part] = 1;
            last_row_in[j] = i;
            links[part].push_back({i, j, cost});
          };
          const Range before = support.starts.empty() ? Range{} : support.row(i);
          for (std::size_t k = before.begin; k < before.end; ++k) {
            if (is_flooded(support.columns[k])) add(support.columns[k]);
          }
          RandomStream random(seed, hash_pair(i, static_cast<std::uint64_t>(matrix.comm().rank())));
          const std::size_t best = best_column(sketch, entries);
          for (int scout = 0; scout < kScouts; ++scout) add(scout_from(best, columns, random));
        }
      },
      columns);
  for (std::size_t part = 1; part < links.size(); ++part) {
    links[0].insert(links[0].end(), links[part].begin(), links[part].end());
  }
  sketch.candidates.add(links[0]);
  if (any_rank(matrix.comm(), std::ranges::max(overlaps) > 0)) sketch.remainder.usable = false;
}

}  // namespace otdist
