#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "parallel/collectives.hpp"

namespace otdist {

/// The ranks as a rectangle. Each owns one block of a matrix.
struct Grid {
  Communicator all;
  Communicator same_rows;     ///< The ranks whose blocks have this one's rows.
  Communicator same_columns;  ///< The ranks whose blocks have this one's columns.
};

/// How many ways to cut the rows so that `ranks` blocks have the shortest sides.
int grid_height(int ranks, std::size_t rows, std::size_t columns);

/// Collective.
Grid make_grid(const Communicator& comm, std::size_t rows, std::size_t columns);

/// One side of a block. Every rank owns a *piece* of each vector, and the side of a block is the
/// pieces of the ranks that share it. `collect` and then `spread` make an allreduce along the
/// grid, with the arithmetic between them done once.
class Axis {
 public:
  /// Collective over `comm`, which is a row or a column of the grid.
  Axis(Communicator comm, std::size_t piece_size)
      : comm_(std::move(comm)), piece_sizes_(all_gather(comm_, piece_size)) {}

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] const std::vector<std::size_t>& piece_sizes() const { return piece_sizes_; }

  /// Collective. From pieces to the block's side.
  template <Plain T>
  [[nodiscard]] std::vector<T> spread(const std::vector<T>& piece) const {
    if (comm_.size() == 1) return piece;
    std::vector<T> side(total_of(piece_sizes_));
    raw::all_gather(comm_, piece.data(), side.data(), piece_sizes_, sizeof(T));
    return side;
  }

  /// Collective. From each block's partial results to this rank's piece of their reduction.
  [[nodiscard]] std::vector<double> collect(std::vector<double> side,
                                            Reduce how = Reduce::sum) const;

 private:
  Communicator comm_;
  std::vector<std::size_t> piece_sizes_;
};

}  // namespace otdist
