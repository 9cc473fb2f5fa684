#include "parallel/grid.hpp"

#include <algorithm>
#include <utility>

namespace otdist {

int grid_height(int ranks, std::size_t rows, std::size_t columns) {
  const auto sides = [&](int height) {
    return static_cast<double>(rows) / height + static_cast<double>(columns) * height / ranks;
  };
  // Of two that tie, the taller.
  const auto key = [&](int height) { return std::pair(sides(height), -height); };
  int best = ranks;
  for (int side = 1; side <= ranks / side; ++side) {
    if (ranks % side == 0) best = std::ranges::min({best, side, ranks / side}, {}, key);
  }
  return best;
}

Grid make_grid(const Communicator& comm, std::size_t rows, std::size_t columns) {
  const int width = comm.size() / grid_height(comm.size(), rows, columns);
  return {comm, split(comm, comm.rank() / width), split(comm, comm.rank() % width)};
}

std::vector<double> Axis::collect(std::vector<double> side, Reduce how) const {
  if (comm_.size() == 1) return side;
  std::vector<double> piece(piece_sizes_[static_cast<std::size_t>(comm_.rank())]);
  reduce_scatter(comm_, side, piece_sizes_, piece, how);
  return piece;
}

}  // namespace otdist
