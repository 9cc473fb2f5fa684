#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/function_ref.hpp"
#include "data/frame.hpp"
#include "data/rows.hpp"
#include "distance/slicing/directions.hpp"

namespace otdist {

/// All ranks' rows of both datasets along one direction, in rank order: θ·x is
/// `offset + unit · value`.
template <class Real>
struct Slice {
  std::size_t draw = 0;
  std::size_t thread = 0;
  std::span<Real> a;  ///< Free to overwrite.
  std::span<Real> b;
  double offset = 0;
  double unit = 1;
  double reach = 0;  ///< The largest |value|.
  double error = 0;  ///< The allowance for rounding in a value.
};

/// Turns rows that are spread over the ranks into slices that are spread over the ranks: each rank
/// projects its own rows on a batch of directions, and then receives some directions whole.
template <class Real>
class Projector {
 public:
  /// Collective. The arguments must outlive it. A batch takes at most about `memory` bytes.
  Projector(const Communicator& comm, const Rows& a, const Rows& b, const Frame& frame,
            const Directions& directions, std::size_t memory);

  /// The most draws for one call of `for_each_slice`. The same on every rank.
  [[nodiscard]] std::size_t batch_size() const { return batch_size_; }

  /// Collective. Calls `use` for each of `draws` on some thread of one rank.
  void for_each_slice(Range draws, FunctionRef<void(const Slice<Real>&)> use);

 private:
  struct RowCounts {
    std::size_t a;
    std::size_t b;
  };

  [[nodiscard]] std::size_t rows_here() const { return a_.size() + b_.size(); }
  [[nodiscard]] std::size_t choose_batch_size(std::size_t memory) const;
  [[nodiscard]] Range share_of(std::size_t draws, int rank) const;
  void draw_directions(Range draws);
  void project(std::size_t draws);
  /// Collective. For each rank in turn, its rows along each of this rank's directions.
  const Real* exchange(std::size_t draws);
  Slice<Real> assemble(const Real* pieces, std::size_t owned, std::size_t index,
                       std::size_t thread);

  const Communicator& comm_;
  const Rows& a_;
  const Rows& b_;
  const Frame& frame_;
  const Directions& directions_;
  std::vector<RowCounts> counts_;  ///< By rank.
  RowCounts totals_{};
  std::size_t batch_size_ = 1;

  Buffer<Real> thetas_;
  std::vector<double> offsets_;
  Buffer<Real> projected_;  ///< This rank's rows of A and then B, for each direction in turn.
  Buffer<Real> received_;
  std::vector<Buffer<Real>> scratch_;  ///< By thread: a tile of rows, and later a slice.
};

}  // namespace otdist
