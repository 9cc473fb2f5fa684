#include "data/cluster/kmeans_seeds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "data/cluster/draw_rows.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

constexpr std::uint64_t kSeedStream = 0x6b6d65616e73;

/// Each row's squared distance to the nearest seed so far.
class Coverage {
 public:
  Coverage(const ScreenedRows& rows, std::span<const double> weights)
      : rows_(rows),
        weights_(weights),
        nearest_(rows.size(), kInfinity),
        odds_(weights.begin(), weights.end()),
        tiles_(thread_count()) {}

  /// Of being the next seed.
  [[nodiscard]] const std::vector<double>& odds() const { return odds_; }

  /// Collective. Takes the candidate that leaves the least weighted sum of squared distances, and
  /// returns its index.
  std::size_t add_best(const Communicator& comm, const ScreenedRows& candidates) {
    measure(candidates);
    const std::size_t count = candidates.size();
    const std::size_t best = count == 1 ? 0 : best_candidate(comm, count);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      nearest_[row] = trial_[row * count + best];
      odds_[row] = weights_[row] * nearest_[row];
    }
    return best;
  }

 private:
  void measure(const ScreenedRows& candidates) {
    const std::size_t count = candidates.size();
    trial_.resize(rows_.size() * count);
    parallel_for(tile_count(rows_.size()), [&](std::size_t task, std::size_t thread) {
      const Range range = tile_range(rows_.size(), task);
      ScreenTile& tile = tiles_[thread];
      tile.compute(rows_, range, candidates, {0, count});
      std::vector<std::size_t> closer;
      for (std::size_t row = range.begin; row < range.end; ++row) {
        std::fill_n(&trial_[row * count], count, nearest_[row]);
        tile.columns_within(row, nearest_[row], closer);
        for (const std::size_t k : closer) {
          trial_[row * count + k] = std::min(nearest_[row], tile.exact(row, k));
        }
      }
    });
  }

  /// The sums are of whole numbers, so that their order does not matter.
  [[nodiscard]] std::size_t best_candidate(const Communicator& comm, std::size_t count) const {
    const double largest = all_max(comm, odds_.empty() ? 0 : std::ranges::max(odds_));
    const double steps = 0x1p62 / static_cast<double>(all_sum(comm, rows_.size()));
    std::vector<std::int64_t> sums(count);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const double scale = weights_[row] / largest;
      for (std::size_t k = 0; k < count; ++k) {
        sums[k] += static_cast<std::int64_t>(trial_[row * count + k] * scale * steps);
      }
    }
    all_reduce(comm, sums);
    return static_cast<std::size_t>(std::ranges::min_element(sums) - sums.begin());
  }

  const ScreenedRows& rows_;
  std::span<const double> weights_;
  std::vector<double> nearest_;
  std::vector<double> odds_;
  Buffer<double> trial_;  ///< What `nearest_` would be with each candidate, row by row.
  std::vector<ScreenTile> tiles_;
};

}  // namespace

std::vector<double> kmeans_seeds(const Sample& sample, std::span<const double> weights,
                                 const ScreenedRows& screened, const Frame& frame,
                                 std::size_t count, std::uint64_t seed, Run& run) {
  const std::size_t width = sample.rows.width();
  const auto trials = 2 + static_cast<std::size_t>(std::log(static_cast<double>(count)));
  Coverage coverage(screened, weights);
  std::vector<double> seeds(count * width);
  for (std::size_t k = 0; k < count; ++k) {
    run.stop_if_requested();
    run.report(static_cast<double>(k) / static_cast<double>(2 * count));
    const Rows candidates = draw_rows(run.comm(), sample, coverage.odds(), k == 0 ? 1 : trials,
                                      hash_pair(hash_pair(seed, kSeedStream), k));
    if (candidates.size() == 0) {
      throw InputError(fmt::format(
          "k-means cannot make {0} classes of {1} distinct rows; use --cluster kmeans:{1} or fewer",
          count, k));
    }
    candidates.add_to(coverage.add_best(run.comm(), {candidates, frame}), 1, &seeds[k * width]);
  }
  return seeds;
}

}  // namespace otdist
