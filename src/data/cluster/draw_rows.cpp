#include "data/cluster/draw_rows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/random.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Each row arrives after an exponential time whose rate is its odds. The order of arrival is a
/// weighted draw that needs no running sum, and so no order of summation.
struct Arrival {
  double time;
  std::int64_t input_row;
  std::size_t row;

  bool operator<(const Arrival& other) const {
    return time != other.time ? time < other.time : input_row < other.input_row;
  }
};

void keep_earliest(std::vector<Arrival>& arrivals, std::size_t count) {
  std::ranges::sort(arrivals, std::less());
  arrivals.resize(std::min(count, arrivals.size()));
}

std::vector<Arrival> earliest_here(const Sample& sample, std::span<const double> odds,
                                   std::size_t count, std::uint64_t seed) {
  std::vector<std::vector<Arrival>> parts(thread_count());
  parallel_ranges(odds.size(), 1U << 13, [&](Range range, std::size_t part) {
    std::vector<Arrival> early;
    double deadline = kInfinity;
    for (std::size_t row = range.begin; row < range.end; ++row) {
      const std::int64_t input_row = sample.input_rows[row];
      const double u = RandomStream(seed, static_cast<std::uint64_t>(input_row)).uniform();
      // −log u is at least 1 − u, which rules out most rows without a logarithm.
      if (odds[row] == 0 || 1 - u > 2 * deadline * odds[row]) continue;
      early.push_back({-std::log(u) / odds[row], input_row, row});
      if (early.size() < 2 * count) continue;
      keep_earliest(early, count);
      deadline = early.back().time;
    }
    parts[part] = std::move(early);
  });
  std::vector<Arrival> early;
  for (const auto& part : parts) early.insert(early.end(), part.begin(), part.end());
  keep_earliest(early, count);
  return early;
}

}  // namespace

Rows draw_rows(const Communicator& comm, const Sample& sample, std::span<const double> odds,
               std::size_t count, std::uint64_t seed) {
  std::vector<Arrival> here = earliest_here(sample, odds, count, seed);
  std::vector<Arrival> drawn = all_join(comm, here);
  keep_earliest(drawn, count);
  std::erase_if(here, [&](const Arrival& arrival) { return drawn.back() < arrival; });

  std::vector<std::size_t> rows(here.size());
  std::ranges::transform(here, rows.begin(), &Arrival::row);
  drawn = all_join(comm, here);
  std::vector<std::size_t> order(drawn.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t i, std::size_t j) { return drawn[i] < drawn[j]; });
  return sample.rows.select(rows).all_join(comm).select(order);
}

}  // namespace otdist
