#include "solver/exact_pricing.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/random.hpp"
#include "cost/tile_kernels.hpp"
#include "solver/exact_reserve.hpp"

namespace otdist {
namespace {

constexpr std::size_t kPicks = 12;
/// Past this many entries of a row in doubt, a finer format is cheaper than reading them singly.
constexpr std::uint32_t kMostReads = 512;

struct PricingGoal {
  double scale = 0;
  double slack = 0;
  double reach = 0;
};

struct Prices {
  Vector top_gains;
  Reserve reserve;
  /// Whether the tiles' format left so many entries in doubt that `top_gains` is loose.
  bool blurred = false;
};

/// Keeps each line's best entries, and reads in float64 those that a tile cannot clear of a gain.
/// Exponents are gains in units of the scale.
class Pricer final : public TileConsumer {
 public:
  Pricer(const CostMatrix& matrix, Format format, const Potentials& sides, const PricingGoal& goal)
      : matrix_(matrix),
        sides_(sides),
        scale_(goal.scale),
        // Tiles allow for the usual rounding error. One entry can spoil a certificate, so this
        // allows as much again.
        margin_(product_error(format, matrix.width()) * matrix.p()),
        floor_(std::min(-goal.reach / scale_, -2 * margin_)),
        most_reads_(format == Format::float64 ? ~0U : kMostReads),
        rows_(Vector(matrix.rows().size(), floor_), kPicks, Vector(matrix.columns().size())),
        columns_(Vector(matrix.columns().size(), floor_), kPicks, Vector(matrix.rows().size())),
        tops_(matrix.rows().size(), goal.slack),
        reads_(matrix.rows().size()),
        locks_(matrix.columns().tiles.size()) {}

  [[nodiscard]] double margin() const { return margin_; }
  [[nodiscard]] double floor(std::size_t /*row_tile*/, std::size_t /*column_tile*/) const override {
    return floor_;
  }

  void take(const AnyTile& tile, std::size_t /*thread*/) override {
    std::visit([&](const auto& typed) { scan(typed); }, tile);
  }

  /// Collective.
  Prices result() {
    const bool blurred = std::ranges::count(reads_, most_reads_) > 0;
    return {matrix_.rows().axis.collect(std::move(tops_), Reduce::max), reserve(),
            any_rank(matrix_.comm(), blurred)};
  }

 private:
  template <class Real>
  void scan(const Tile<Real>& tile) {
    const std::size_t first = tile.columns.begin;
    const std::vector<Real> zeros(tile.padded_columns);
    std::vector<Real> thresholds(tile.padded_columns);
    std::vector<std::uint32_t> row_hits(tile.padded_columns + kTileStep);
    std::vector<std::uint32_t> column_hits(row_hits.size());
    EntryReader reader(matrix_);
    const std::scoped_lock lock(locks_[tile.column_tile]);
    for (std::size_t j = 0; j < tile.columns.size(); ++j) {
      thresholds[j] = columns_.threshold(first + j);
    }
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      const Real* exponents = tile.row(i);
      const double lowest = std::min<double>(rows_.threshold(i), tops_[i] / scale_ - 2 * margin_);
      const kernels::RowSums found =
          kernels::scan_row<Real>({.exponents = exponents,
                                   .columns = tile.padded_columns,
                                   .floor = static_cast<Real>(floor_),
                                   .negligible = std::numeric_limits<Real>::max(),
                                   .noise = zeros.data(),
                                   .row_threshold = static_cast<Real>(lowest),
                                   .column_log_weights = zeros.data(),
                                   .column_thresholds = thresholds.data(),
                                   .row_hits = row_hits.data(),
                                   .column_hits = column_hits.data()});
      for (const std::uint32_t j : std::span(row_hits).first(found.row_hits)) {
        rows_.offer(i, {exponents[j], key_of(i, first + j, exponents[j]),
                        static_cast<std::uint32_t>(first + j)});
        check(i, first + j, exponents[j], reader);
      }
      for (const std::uint32_t j : std::span(column_hits).first(found.column_hits)) {
        columns_.offer(first + j, {exponents[j], key_of(i, first + j, exponents[j]),
                                   static_cast<std::uint32_t>(i)});
        thresholds[j] = columns_.threshold(first + j);
      }
    }
  }

  /// Without noise, equal rows would all keep the same few of their equally good entries.
  [[nodiscard]] float key_of(std::size_t row, std::size_t column, double exponent) const {
    const double noise = static_cast<double>(scramble(row << 32 | column) >> 40) * 0x1p-24;
    return static_cast<float>(exponent - noise * (std::abs(exponent) / 16 + margin_));
  }

  void check(std::size_t row, std::size_t column, double exponent, EntryReader& reader) {
    double gain = (exponent + margin_) * scale_;
    if (gain <= tops_[row]) return;
    if (reads_[row] < most_reads_) {
      ++reads_[row];
      gain = sides_.rows[row] + sides_.columns[column] - reader.cost(row, column);
    }
    tops_[row] = std::max(tops_[row], gain);
  }

  [[nodiscard]] Reserve reserve() const {
    const auto for_each_pick = [&](auto use) {
      for (std::size_t i = 0; i < matrix_.rows().size(); ++i) {
        for (const PickLists::Pick& pick : rows_.picks(i)) use(i, pick.other, pick.exponent);
      }
      for (std::uint32_t j = 0; j < matrix_.columns().size(); ++j) {
        for (const PickLists::Pick& pick : columns_.picks(j)) {
          if (!rows_.admits(pick.other, pick.key, j)) use(pick.other, j, pick.exponent);
        }
      }
    };
    Pattern pattern{.starts = std::vector<std::size_t>(matrix_.rows().size() + 1)};
    for_each_pick([&](std::size_t i, std::uint32_t, double) { ++pattern.starts[i]; });
    std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
    pattern.columns.resize(pattern.starts.back());
    Buffer<double> costs(pattern.size());
    for_each_pick([&](std::size_t i, std::uint32_t j, double exponent) {
      const std::size_t entry = --pattern.starts[i];
      pattern.columns[entry] = j;
      costs[entry] = sides_.rows[i] + sides_.columns[j] - (exponent + margin_) * scale_;
    });
    return {std::move(pattern), std::move(costs)};
  }

  const CostMatrix& matrix_;
  const Potentials& sides_;
  double scale_;
  double margin_;
  double floor_;
  std::uint32_t most_reads_;
  PickLists rows_;
  PickLists columns_;
  Vector tops_;
  std::vector<std::uint32_t> reads_;
  std::vector<std::mutex> locks_;  ///< By column tile.
};

class SweptPricing final : public Pricing {
 public:
  SweptPricing(Sweeper& sweeper, const Candidates& candidates, PricingGoal goal, Run& run)
      : sweeper_(sweeper), goal_(goal), run_(run), reserve_(candidates) {}

  std::vector<BlockEntry> draw(const Potentials& potentials, double slack) override {
    return reserve_.draw(sweeper_.matrix(), potentials, slack, run_);
  }

  Vector top_gains(const Potentials& potentials, double slack) override {
    if (blurred_) refine();
    reserve_ = {};
    goal_.slack = slack;
    const Potentials sides = sweeper_.matrix().spread(potentials);
    Pricer pricer(sweeper_.matrix(), sweeper_.features().format(), sides, goal_);
    run_.announce_pass();
    sweeper_.sweep(sides, {.epsilon = goal_.scale, .label_depth = pricer.margin()}, pricer, run_);
    Prices prices = pricer.result();
    reserve_ = std::move(prices.reserve);
    blurred_ = prices.blurred;
    return std::move(prices.top_gains);
  }

  bool refine() override {
    if (sweeper_.features().format() == Format::float64) return false;
    sweeper_.set_format(Format::float64);
    return true;
  }

 private:
  Sweeper& sweeper_;
  PricingGoal goal_;
  Run& run_;
  Reserve reserve_;
  bool blurred_ = false;
};

}  // namespace

std::unique_ptr<Pricing> pricing_by_sweeps(Sweeper& sweeper, const Candidates& candidates,
                                           double scale, double reach, Run& run) {
  return std::make_unique<SweptPricing>(sweeper, candidates,
                                        PricingGoal{.scale = scale, .reach = reach}, run);
}

}  // namespace otdist
