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

struct Links {
  std::vector<Candidates::Entry> entries;
  bool overlap = false;  ///< With the remainder.
};

/// One thread's search for links, row by row.
class LinkFinder {
 public:
  LinkFinder(const Sketch& sketch, const LineValues& flooded, double depth)
      : sketch_(sketch),
        flooded_(flooded),
        depth_(depth),
        reader_(sketch.candidates.matrix()),
        last_row_in_(flooded.columns.size(), flooded.rows.size()) {}

  void visit(std::size_t row, const Pattern& support, RandomStream random) {
    const Pattern& pattern = sketch_.candidates.pattern();
    const Range entries = pattern.row(row);
    for (std::size_t k = entries.begin; k < entries.end; ++k)
      last_row_in_[pattern.columns[k]] = row;
    const Range before = support.starts.empty() ? Range{} : support.row(row);
    for (std::size_t k = before.begin; k < before.end; ++k) {
      if (is_flooded(row, support.columns[k])) offer(row, support.columns[k]);
    }
    const std::size_t best = best_column(sketch_, entries);
    for (int scout = 0; scout < kScouts; ++scout)
      offer(row, scout_from(best, last_row_in_.size(), random));
  }

  Links links;

 private:
  [[nodiscard]] bool is_flooded(std::size_t row, std::size_t column) const {
    return flooded_.rows[row] + flooded_.columns[column] > 0;
  }

  void offer(std::size_t row, std::size_t column) {
    if (last_row_in_[column] == row || !reader_.is_solved(row, column)) return;
    const double cost = reader_.cost(row, column);
    const double gain = sketch_.swept.rows[row] + sketch_.swept.columns[column] - cost;
    const bool was_summed = gain > -(depth_ + 1) * sketch_.epsilon;
    if (was_summed && !is_flooded(row, column)) return;
    links.overlap = links.overlap || was_summed;
    last_row_in_[column] = row;
    links.entries.push_back({row, column, cost});
  }

  const Sketch& sketch_;
  const LineValues& flooded_;
  double depth_;
  EntryReader reader_;
  std::vector<std::size_t> last_row_in_;  ///< By column: the latest row known to have it.
};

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
  const LineValues flooded = flooded_lines(sketch);
  const std::size_t columns = matrix.columns().size();
  std::vector<Links> found(thread_count());
  sketch.candidates.pattern().share_rows(
      [&](Range rows, std::size_t part) {
        LinkFinder finder(sketch, flooded, depth);
        for (std::size_t row = rows.begin; row < rows.end && columns > 0; ++row) {
          finder.visit(
              row, support,
              RandomStream(seed, hash_pair(row, static_cast<std::uint64_t>(matrix.comm().rank()))));
        }
        found[part] = std::move(finder.links);
      },
      columns);
  Links all;
  for (const Links& links : found) {
    all.entries.insert(all.entries.end(), links.entries.begin(), links.entries.end());
    all.overlap = all.overlap || links.overlap;
  }
  sketch.candidates.add(all.entries);
  if (any_rank(matrix.comm(), all.overlap)) sketch.remainder.usable = false;
}

}  // namespace otdist
