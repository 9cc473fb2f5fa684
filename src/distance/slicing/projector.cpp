#include "distance/slicing/projector.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/blas.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"
#include "solver/line_kernels.hpp"

namespace otdist {
namespace {

// Every batch reads all the features again, and every tile all the batch's directions. At these
// sizes either costs a few percent of the product.
constexpr std::size_t kLargestBatch = 512;
constexpr std::size_t kTileRows = 512;
constexpr std::size_t kTileValues = std::size_t{1} << 20;

/// Where the features are too narrow to call for a large batch, one that fits a cache is faster.
constexpr std::size_t kCachedValues = std::size_t{1} << 20;
/// Drawing fewer normals is not worth a thread.
constexpr std::size_t kValuesPerThread = 4096;
/// MPI counts in 32 bits.
constexpr std::size_t kMessageValues = std::size_t{1} << 30;

}  // namespace

template <class Real>
Projector<Real>::Projector(const Communicator& comm, const Rows& a, const Rows& b,
                           const Frame& frame, const Directions& directions, std::size_t memory)
    : comm_(comm),
      a_(a),
      b_(b),
      frame_(frame),
      directions_(directions),
      counts_(all_gather(comm, RowCounts{a.size(), b.size()})),
      scratch_(thread_count()) {
  for (const RowCounts& count : counts_) totals_ = {totals_.a + count.a, totals_.b + count.b};
  batch_size_ = choose_batch_size(memory);
}

template <class Real>
std::size_t Projector<Real>::choose_batch_size(std::size_t memory) const {
  const std::size_t width = directions_.width();
  const std::size_t rows = all_max(comm_, rows_here());
  const std::size_t workers = all_sum(comm_, thread_count());
  const std::size_t efficient = std::min(kLargestBatch, std::max(width, kCachedValues / rows));
  const std::size_t values_per_draw = width + (comm_.size() == 1 ? rows : 2 * rows);
  const std::size_t fitting = std::min(memory / sizeof(Real), kMessageValues) / values_per_draw;
  return std::max(std::min(round_up(efficient, workers), fitting), std::size_t{1});
}

template <class Real>
Range Projector<Real>::share_of(std::size_t draws, int rank) const {
  return even_share(draws, static_cast<std::size_t>(rank), counts_.size());
}

template <class Real>
void Projector<Real>::draw_directions(Range draws) {
  const std::size_t width = directions_.width();
  thetas_.resize(draws.size() * width);
  offsets_.resize(draws.size());
  parallel_ranges(draws.size(), kValuesPerThread / width, [&](Range range, std::size_t) {
    std::vector<float> theta(width);
    for (std::size_t k = range.begin; k < range.end; ++k) {
      directions_.draw(draws.begin + k, theta.data());
      std::ranges::copy(theta, &thetas_[k * width]);
      offsets_[k] = std::transform_reduce(theta.begin(), theta.end(), frame_.centre.begin(), 0.0);
    }
  });
}

// Rows are centred a tile at a time, on their way into the cache, so no second copy is kept.
template <class Real>
void Projector<Real>::project(std::size_t draws) {
  const std::size_t width = directions_.width();
  const std::size_t rows = rows_here();
  const std::size_t tile_rows = std::clamp(kTileValues / width, std::size_t{16}, kTileRows);
  const std::size_t tiles = round_up(divide_up(rows, tile_rows), thread_count());
  projected_.resize(draws * rows);
  parallel_for(tiles, [&](std::size_t tile, std::size_t thread) {
    const Range range = even_share(rows, tile, tiles);
    if (range.size() == 0) return;
    Buffer<Real>& centred = scratch_[thread];
    centred.resize(range.size() * width);
    for (std::size_t row = range.begin; row < range.end; ++row) {
      const bool in_a = row < a_.size();
      frame_.place(in_a ? a_ : b_, in_a ? row : row - a_.size(),
                   &centred[(row - range.begin) * width]);
    }
    multiply_transposed(thetas_.data(), centred.data(), draws, range.size(), width,
                        &projected_[range.begin], rows);
  });
}

template <class Real>
const Real* Projector<Real>::exchange(std::size_t draws) {
  if (comm_.size() == 1) return projected_.data();
  std::vector<std::size_t> send_counts;
  std::vector<std::size_t> receive_counts;
  for (int rank = 0; const RowCounts& count : counts_) {
    send_counts.push_back(share_of(draws, rank++).size() * rows_here());
    receive_counts.push_back(share_of(draws, comm_.rank()).size() * (count.a + count.b));
  }
  received_.resize(total_of(receive_counts));
  raw::all_to_all(comm_, projected_.data(), send_counts, received_.data(), receive_counts,
                  sizeof(Real));
  return received_.data();
}

template <class Real>
Slice<Real> Projector<Real>::assemble(const Real* pieces, std::size_t owned, std::size_t index,
                                      std::size_t thread) {
  Buffer<Real>& line = scratch_[thread];
  line.resize(totals_.a + totals_.b);
  Real* next_a = line.data();
  Real* next_b = line.data() + totals_.a;
  for (const RowCounts& count : counts_) {
    const Real* piece = pieces + index * (count.a + count.b);
    next_a = std::copy_n(piece, count.a, next_a);
    next_b = std::copy_n(piece + count.a, count.b, next_b);
    pieces += owned * (count.a + count.b);
  }
  const double reach = kernels::largest_magnitude(line.data(), line.size());
  // Rows of length up to 1 are rounded, and then partial sums about as large as the values.
  const double roundings = 8 + std::sqrt(static_cast<double>(directions_.width())) * reach;
  return {.thread = thread,
          .a = std::span(line).first(totals_.a),
          .b = std::span(line).last(totals_.b),
          .unit = frame_.unit,
          .reach = reach,
          .error = roundings * kRoundoff<Real>};
}

template <class Real>
void Projector<Real>::for_each_slice(Range draws, FunctionRef<void(const Slice<Real>&)> use) {
  agree_on_failure(comm_, [&] {
    draw_directions(draws);
    project(draws.size());
  });
  const Real* pieces = exchange(draws.size());
  const Range owned = share_of(draws.size(), comm_.rank());
  agree_on_failure(comm_, [&] {
    parallel_for(owned.size(), [&](std::size_t index, std::size_t thread) {
      Slice<Real> slice = assemble(pieces, owned.size(), index, thread);
      slice.draw = draws.begin + owned.begin + index;
      slice.offset = offsets_[owned.begin + index];
      use(slice);
    });
  });
}

template class Projector<float>;
template class Projector<double>;

}  // namespace otdist
