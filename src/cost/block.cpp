#include "cost/block.hpp"

#include <algorithm>
#include <utility>

#include "data/row_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {

std::vector<double> squared_distances(const Rows& rows, const std::vector<double>& point) {
  std::vector<double> distances(rows.size());
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t) {
    kernels::squared_distances(rows, range, point.data(), distances.data() + range.begin);
  });
  return distances;
}

Block::Block(const Cloud& cloud, const Communicator& all, const Communicator& sharers)
    : piece(cloud),
      axis(sharers, cloud.size()),
      rows(cloud.rows.all_join(sharers)),
      weights(axis.spread(cloud.weights)),
      labels(axis.spread(cloud.labels)),
      sample_rows(axis.spread(cloud.sample_rows)),
      squared_radii(axis.spread(squared_distances(cloud.rows, cloud.whole->centre))) {
  log_weights.reserve(weights.size());
  for (const double weight : weights) log_weights.push_back(std::log(weight));

  const std::vector<int> owners = all_gather(sharers, all.rank());
  const std::size_t step = cloud.whole->tile_rows;
  std::size_t begin = 0;
  for (std::size_t k = 0; k < owners.size(); ++k) {
    const std::size_t end = begin + axis.piece_sizes()[k];
    auto id = static_cast<std::size_t>(owners[k]);
    for (; begin < end; begin = std::min(begin + step, end)) {
      const Range points{begin, std::min(begin + step, end)};
      tiles.push_back({points, id, label_runs(labels, points)});
      id += static_cast<std::size_t>(all.size());
    }
  }
}

const std::vector<double>& Block::squared_distances_to(const Cloud& other) {
  if (other.whole == piece.whole) return squared_radii;
  if (std::exchange(measured_to_, other.whole) != other.whole) {
    distances_ = squared_distances(rows, other.whole->centre);
  }
  return distances_;
}

const PackedRows& Block::packed(Format format) {
  if (!packed_ || packed_->format() != format) {
    packed_.reset();
    std::vector<Range> ranges;
    ranges.reserve(tiles.size());
    for (const Tile& tile : tiles) ranges.push_back(tile.points);
    packed_ = std::make_unique<PackedRows>(rows, ranges, *piece.whole, squared_radii, sample_rows,
                                           format);
  }
  return *packed_;
}

}  // namespace otdist
