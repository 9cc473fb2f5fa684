#include "solver/sampler.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "cost/tile_kernels.hpp"

namespace otdist {
namespace {

constexpr std::size_t kNoiseOffsets = 8192;
constexpr double kLongLine = 4000;

/// The quantiles of the noise, shuffled. Each tile row reads a stretch from a random offset, which
/// costs one load where drawing would cost more than the rest of the scan.
template <class Real>
const std::vector<Real>& noise_table() {
  static const std::vector<Real> quantiles = [] {
    std::vector<Real> table(kNoiseOffsets + kMostTileRows);
    RandomStream random(0, 0);
    for (std::size_t k = 0; k < kNoiseOffsets; ++k) {
      const double rarity = -std::log((static_cast<double>(k) + 0.5) / kNoiseOffsets);
      table[k] =
          static_cast<Real>(std::max(rarity, kNoiseKnee + (rarity - kNoiseKnee) * kNoiseStretch));
      std::swap(table[k], table[random.bits() % (k + 1)]);
    }
    std::copy_n(table.begin(), kMostTileRows, table.begin() + kNoiseOffsets);
    return table;
  }();
  return quantiles;
}

/// Short lines get fewer picks, since sweeping them again is cheap. Ranks that share a line split
/// its picks, but unevenly where the plan is local.
std::size_t picks_here(std::size_t picks, const Block& lines, const Block& along) {
  const double for_length =
      std::clamp(static_cast<double>(along.piece.total) / kLongLine, 0.4, 1.0);
  const double here = static_cast<double>(picks) * for_length / std::sqrt(lines.axis.comm().size());
  return std::max<std::size_t>(std::min<std::size_t>(picks, 20), std::lround(here));
}

float lowest_threshold(const PickLists& lists, Range lines) {
  float lowest = lists.threshold(lines.begin);
  for (std::size_t k = lines.begin; k < lines.end; ++k)
    lowest = std::min(lowest, lists.threshold(k));
  return lowest;
}

}  // namespace

Sampler::Sampler(const CostMatrix& matrix, const Sampling& sampling)
    : rows(sampling.floors.rows, picks_here(sampling.picks, matrix.rows(), matrix.columns()),
           matrix.columns().log_weights, matrix.rows().weights),
      columns(sampling.floors.columns, picks_here(sampling.picks, matrix.columns(), matrix.rows()),
              matrix.rows().log_weights, matrix.columns().weights),
      masses{Vector(matrix.rows().size()), Vector(matrix.columns().size())},
      moments(matrix.rows().size()),
      matrix_(matrix),
      depth_(sampling.depth),
      seed_(sampling.seed),
      row_tiles_(matrix.rows().tiles.size()),
      column_tiles_(matrix.columns().tiles.size()) {
  const auto start = [](const Block& block, const PickLists& lists, std::vector<TileState>& tiles) {
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      const Range lines = block.tiles[k].points;
      tiles[k].lowest_threshold = lowest_threshold(lists, lines);
      tiles[k].top_log_weight =
          *std::max_element(&block.log_weights[lines.begin], block.log_weights.data() + lines.end);
    }
  };
  start(matrix.rows(), rows, row_tiles_);
  start(matrix.columns(), columns, column_tiles_);
}

double Sampler::floor(std::size_t row_tile, std::size_t column_tile) const {
  const TileState& across = row_tiles_[row_tile];
  const TileState& down = column_tiles_[column_tile];
  const double lowest_key = std::min(across.lowest_threshold - down.top_log_weight,
                                     down.lowest_threshold - across.top_log_weight);
  return std::min(-depth_, lowest_key - kNoiseKnee);
}

void Sampler::take(const AnyTile& tile, std::size_t /*thread*/) {
  std::visit([&](const auto& typed) { scan(typed); }, tile);
}

template <class Real>
void Sampler::scan(const Tile<Real>& tile) {
  const Block& row_block = matrix_.rows();
  const Block& column_block = matrix_.columns();
  const std::size_t first = tile.columns.begin;
  TileState& down = column_tiles_[tile.column_tile];
  const std::scoped_lock lock(down.mutex);

  alignas(64) std::array<Real, kMostTileRows> weights{};
  alignas(64) std::array<Real, kMostTileRows> log_weights{};
  alignas(64) std::array<Real, kMostTileRows> thresholds{};
  alignas(64) std::array<Real, kMostTileRows> sums{};
  std::array<std::uint32_t, kMostTileRows> row_hits{};
  std::array<std::uint32_t, kMostTileRows> column_hits{};
  // Whatever the exponents, the columns past the end must never be picked.
  log_weights.fill(std::numeric_limits<Real>::lowest());
  thresholds.fill(std::numeric_limits<Real>::max());
  for (std::size_t j = 0; j < tile.columns.size(); ++j) {
    weights[j] = static_cast<Real>(column_block.weights[first + j]);
    log_weights[j] = static_cast<float>(column_block.log_weights[first + j]);
    thresholds[j] = columns.threshold(first + j);
  }
  RandomStream offsets(
      seed_, hash_pair(row_block.tiles[tile.row_tile].id, column_block.tiles[tile.column_tile].id));
  const Real* table = noise_table<Real>().data();
  for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
    const Real* exponents = tile.row(i);
    const Real* noise = table + offsets.bits() % kNoiseOffsets;
    const kernels::RowSums found = kernels::scan_row<Real>(
        {.exponents = exponents,
         .columns = tile.padded_columns,
         .floor = static_cast<Real>(
             std::min(-depth_, std::min(rows.threshold(i) - down.top_log_weight,
                                        down.lowest_threshold - row_block.log_weights[i]) -
                                   kNoiseKnee)),
         .negligible = static_cast<Real>(-depth_),
         .row_weight = static_cast<Real>(row_block.weights[i]),
         .column_weights = weights.data(),
         .column_sums = sums.data(),
         .noise = noise,
         .row_log_weight = static_cast<float>(row_block.log_weights[i]),
         .row_threshold = rows.threshold(i),
         .column_log_weights = log_weights.data(),
         .column_thresholds = thresholds.data(),
         .row_hits = row_hits.data(),
         .column_hits = column_hits.data()});
    masses.rows[i] += row_block.weights[i] * found.mass;
    moments[i] += row_block.weights[i] * found.moment;
    const auto pick = [&](std::size_t j, std::size_t other) {
      return PickLists::Pick{exponents[j], static_cast<float>(exponents[j] + noise[j]),
                             static_cast<std::uint32_t>(other)};
    };
    for (const std::uint32_t j : std::span(row_hits).first(found.row_hits))
      rows.offer(i, pick(j, first + j));
    for (const std::uint32_t j : std::span(column_hits).first(found.column_hits)) {
      columns.offer(first + j, pick(j, i));
      thresholds[j] = columns.threshold(first + j);
    }
  }
  for (std::size_t j = 0; j < tile.columns.size(); ++j) {
    masses.columns[first + j] += column_block.weights[first + j] * sums[j];
  }
  row_tiles_[tile.row_tile].lowest_threshold = lowest_threshold(rows, tile.rows);
  down.lowest_threshold = lowest_threshold(columns, tile.columns);
}

void Sampler::finish() {
  const auto trim_all = [](PickLists& lists, std::size_t lines) {
    parallel_ranges(lines, 256, [&](Range range, std::size_t) {
      for (std::size_t line = range.begin; line < range.end; ++line) lists.trim(line);
    });
  };
  trim_all(rows, matrix_.rows().size());
  trim_all(columns, matrix_.columns().size());
}

}  // namespace otdist
