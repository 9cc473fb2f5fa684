#include "data/cluster/close_pairs.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "parallel/route.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// A gap between boxes is summed in another order than the distances that it bounds.
constexpr double kGapMargin = 1 + 1e-9;

void widen_box(const Rows& rows, std::size_t row, double* lows, double* highs) {
  rows.visit(row, [&](const auto* x) {
    for (std::size_t k = 0; k < rows.width(); ++k) {
      lows[k] = std::min<double>(lows[k], x[k]);
      highs[k] = std::max<double>(highs[k], x[k]);
    }
  });
}

/// Judged from a few of the rows.
std::size_t widest_feature(const Rows& rows, std::span<const std::size_t> some) {
  std::vector<double> lows(rows.width(), kInfinity);
  std::vector<double> highs(rows.width(), -kInfinity);
  for (std::size_t k = 0; k < some.size(); k += 1 + some.size() / 32) {
    widen_box(rows, some[k], lows.data(), highs.data());
  }
  std::ranges::transform(highs, lows, highs.begin(), std::minus());
  return static_cast<std::size_t>(std::ranges::max_element(highs) - highs.begin());
}

/// Orders rows as the leaves of a k-d tree with one tile to a leaf.
void order_by_place(const Rows& rows, std::span<std::size_t> order) {
  if (order.size() <= ScreenTile::kSide) return;
  const std::size_t feature = widest_feature(rows, order);
  const std::size_t half = tile_count(order.size()) / 2 * ScreenTile::kSide;
  std::ranges::nth_element(
      order, order.begin() + static_cast<std::ptrdiff_t>(half), {}, [&](std::size_t row) {
        return rows.visit(row, [&](const auto* x) -> double { return x[feature]; });
      });
  const std::array halves = {order.first(half), order.subspan(half)};
  parallel_for(2, [&](std::size_t side, std::size_t) { order_by_place(rows, halves[side]); });
}

}  // namespace

ClosePairs::Block::Block(const Rows& rows, std::vector<std::size_t> row_places, const Frame& frame)
    : screened(rows, frame),
      places(std::move(row_places)),
      lows(tile_count(rows.size()) * rows.width(), kInfinity),
      highs(lows.size(), -kInfinity) {
  parallel_for(tile_count(rows.size()), [&](std::size_t tile, std::size_t) {
    const Range range = tile_range(rows.size(), tile);
    for (std::size_t row = range.begin; row < range.end; ++row) {
      widen_box(rows, row, &lows[tile * rows.width()], &highs[tile * rows.width()]);
    }
  });
}

double ClosePairs::Block::squared_gap(std::size_t tile, const Block& other,
                                      std::size_t other_tile) const {
  const std::size_t width = screened.rows().width();
  double sum = 0;
  for (std::size_t k = 0; k < width; ++k) {
    const std::size_t mine = tile * width + k;
    const std::size_t theirs = other_tile * width + k;
    sum +=
        square(std::max({lows[mine] - other.highs[theirs], other.lows[theirs] - highs[mine], 0.0}));
  }
  return sum;
}

ClosePairs::Block ClosePairs::own_block(const Communicator& comm, const Rows& rows,
                                        const Frame& frame) {
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  order_by_place(rows, order);
  const Rows ordered = rows.select(order);
  const std::size_t first = sum_before(comm, rows.size());
  for (std::size_t& place : order) place += first;
  return {ordered, std::move(order), frame};
}

ClosePairs::ClosePairs(const Sample& sample, double squared_radius, Run& run)
    : run_(run),
      squared_radius_(squared_radius),
      frame_(Frame::around(run.comm(), sample.mean, {&sample.rows})),
      own_(own_block(run.comm(), sample.rows, frame_)) {}

void ClosePairs::search_tile(const ScreenTile& tile, Range rows, const Block& other,
                             Visit visit) const {
  std::vector<std::size_t> close;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    tile.columns_within(row, squared_radius_, close);
    std::erase_if(close, [&](std::size_t column) {
      if (&other == &own_ && column <= row) return true;
      return tile.upper(row, column) > squared_radius_ && tile.exact(row, column) > squared_radius_;
    });
    for (std::size_t& column : close) column = other.places[column];
    if (!close.empty()) visit(own_.places[row], close);
  }
}

void ClosePairs::search(const Block& other, FunctionRef<bool(std::size_t, std::size_t)> takes_tiles,
                        Visit visit) const {
  std::vector<ScreenTile> tiles(thread_count());
  run_.share_tasks(tile_count(own_.places.size()), [&](std::size_t i, std::size_t thread) {
    const Range rows = tile_range(own_.places.size(), i);
    for (std::size_t j = 0; j < tile_count(other.places.size()); ++j) {
      if (!takes_tiles(i, j) || own_.squared_gap(i, other, j) > kGapMargin * squared_radius_) {
        continue;
      }
      tiles[thread].compute(own_.screened, rows, other.screened,
                            tile_range(other.places.size(), j));
      search_tile(tiles[thread], rows, other, visit);
    }
  });
}

void ClosePairs::for_each(Visit visit) const {
  search(own_, std::less_equal(), visit);
  const Communicator& comm = run_.comm();
  for (int step = 1; 2 * step <= comm.size(); ++step) {
    const Route route(comm, std::vector(own_.places.size(), (comm.rank() + step) % comm.size()));
    const Rows visitors = own_.screened.rows().forward(route);
    const Block visitor(visitors, route.forward(own_.places), frame_);
    // Ranks opposite each other on the ring meet from both sides, and take every other tile.
    const bool opposite = 2 * step == comm.size();
    const std::size_t parity = comm.rank() < step ? 0 : 1;
    search(
        visitor, [&](std::size_t i, std::size_t j) { return !opposite || (i + j) % 2 == parity; },
        visit);
  }
}

}  // namespace otdist
