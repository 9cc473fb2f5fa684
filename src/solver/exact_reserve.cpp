#include "solver/exact_reserve.hpp"

#include <algorithm>
#include <array>

namespace otdist {
namespace {

constexpr std::size_t kDrawsPerRow = 2;

}  // namespace

Reserve::Reserve(const Candidates& candidates)
    : pattern_(candidates.pattern()), costs_(pattern_.size()) {
  for (std::size_t k = 0; k < costs_.size(); ++k) costs_[k] = candidates.cost(k);
}

std::pair<std::vector<std::size_t>, std::vector<BlockEntry>> Reserve::promising(
    const Potentials& sides, double slack) const {
  constexpr std::size_t kNone = ~std::size_t{0};
  std::vector<std::size_t> places(sides.rows.size() * kDrawsPerRow);
  pattern_.share_rows([&](Range rows, std::size_t) {
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      std::array<std::pair<double, std::size_t>, kDrawsPerRow> best;
      best.fill({slack - sides.rows[i], kNone});
      for (std::size_t k = pattern_.starts[i]; k < pattern_.starts[i + 1]; ++k) {
        const double gain = sides.columns[pattern_.columns[k]] - costs_[k];
        if (gain <= best.front().first) continue;
        best.front() = {gain, k};
        std::ranges::sort(best);
      }
      for (std::size_t k = 0; k < kDrawsPerRow; ++k) places[i * kDrawsPerRow + k] = best[k].second;
    }
  });
  std::vector<BlockEntry> entries;
  for (std::size_t k = 0; k < places.size(); ++k) {
    if (places[k] == kNone) continue;
    entries.push_back({static_cast<std::uint32_t>(k / kDrawsPerRow), pattern_.columns[places[k]]});
  }
  std::erase(places, kNone);
  return {std::move(places), std::move(entries)};
}

std::vector<BlockEntry> Reserve::draw(const CostMatrix& matrix, const Potentials& potentials,
                                      double slack, Run& run) {
  const Potentials sides = matrix.spread(potentials);
  std::vector<BlockEntry> drawn;
  // An entry that the simplex has already shows no gain once its cost is read.
  for (bool more = true; more;) {
    auto [places, entries] = promising(sides, slack);
    read_costs(matrix, entries, run);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      const BlockEntry& entry = entries[k];
      const bool gains = sides.columns[entry.column] - entry.cost > slack - sides.rows[entry.row];
      costs_[places[k]] = gains ? kInfinity : entry.cost;
      if (gains) drawn.push_back(entry);
    }
    more = !any_rank(matrix.comm(), !drawn.empty()) && any_rank(matrix.comm(), !entries.empty());
  }
  return drawn;
}

}  // namespace otdist
