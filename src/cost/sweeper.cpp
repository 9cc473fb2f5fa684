#include "cost/sweeper.hpp"

#include <algorithm>
#include <optional>

#include "cost/tile_evaluator.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

using State = LabelTable::State;

constexpr std::size_t kTilesPerPoll = 128;
/// A screen has one feature in this many.
constexpr std::size_t kScreenedShare = 12;

/// An unsolved label pair that may carry mass in one tile.
struct Want {
  std::size_t column_tile = 0;
  LabelPair pair;
  double gain = 0;  ///< The largest f + g − feature cost among its entries.
};

/// A step by which to go through `count` tiles in a scattered order. In spatial order, a line would
/// meet ever better entries, and whoever keeps its best would be busy replacing them.
std::size_t scattering_step(std::size_t count) {
  auto step = static_cast<std::size_t>(0.382 * static_cast<double>(count)) + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

template <class Real>
class Sweep {
 public:
  Sweep(const CostMatrix& matrix, FeatureTiles& features, TileBounds& bounds, FeatureTiles* screen,
        const LineValues& potentials, const SweepSettings& settings, TileConsumer& consumer)
      : matrix_(matrix),
        features_(features),
        bounds_(bounds),
        screen_(screen),
        potentials_(potentials),
        settings_(settings),
        consumer_(consumer),
        workers_(thread_count()),
        wants_(matrix.rows().tiles.size()) {}

  std::size_t run(Run& run) {
    const std::size_t step = scattering_step(std::max<std::size_t>(wants_.size(), 1));
    run.share_tasks(wants_.size(), [&](std::size_t task, std::size_t thread) {
      visit_row_of_tiles(task * step % wants_.size(), thread, run);
    });
    count_entries(run);
    if (settings_.unsolved != UnsolvedPairs::solve_if_needed || !matrix_.label_table().lazy()) {
      return 0;
    }
    std::vector<LabelPair> pairs;
    for (const std::vector<Want>& wants : wants_) {
      for (const Want& want : wants) pairs.push_back(want.pair);
    }
    const std::size_t solved = matrix_.label_table().solve(std::move(pairs));
    if (solved == 0) return 0;
    revisiting_ = true;
    run.share_tasks(wants_.size(), [&](std::size_t tile, std::size_t thread) {
      revisit_row_of_tiles(tile, thread);
    });
    count_entries(run);
    return solved;
  }

 private:
  using Patch = TileEvaluator<Real>::Patch;
  struct Worker {
    TileEvaluator<Real> evaluator;
    std::vector<LabelTable::Cell> cells;
    std::vector<Patch> patches;
    std::size_t entries = 0;
    std::optional<TileEvaluator<Real>> screen;
    std::size_t screened = 0;
    std::size_t screened_out = 0;
    std::size_t visits = 0;
  };

  void count_entries(Run& run) {
    for (std::optional<Worker>& worker : workers_) {
      if (worker)
        run.cost_entries_here += static_cast<std::int64_t>(std::exchange(worker->entries, 0));
    }
  }

  /// The lowest gain that is of use in a tile.
  [[nodiscard]] double floor(std::size_t row_tile, std::size_t column_tile) const {
    return settings_.epsilon *
           std::min(consumer_.floor(row_tile, column_tile), -settings_.label_depth);
  }

  [[nodiscard]] std::size_t most_promising(std::size_t row_tile) const {
    const auto middle = [](const Block::Tile& t) { return t.points.begin + t.points.size() / 2; };
    const std::size_t row = middle(matrix_.rows().tiles[row_tile]);
    EntryReader entries(matrix_);
    std::pair<double, std::size_t> best(-kInfinity, 0);
    for (std::size_t tile = 0; tile < matrix_.columns().tiles.size(); ++tile) {
      const std::size_t column = middle(matrix_.columns().tiles[tile]);
      best = std::max(best, {potentials_.columns[column] - entries.cost(row, column), tile});
    }
    return best.second;
  }

  void visit_row_of_tiles(std::size_t row_tile, std::size_t thread, const Run& run) {
    const std::vector<Block::Tile>& columns = matrix_.columns().tiles;
    // Otherwise staggered, so that threads seldom meet at one column tile.
    const std::size_t first =
        settings_.rows_move ? most_promising(row_tile) : thread * columns.size() / workers_.size();
    const std::size_t step = scattering_step(std::max<std::size_t>(columns.size(), 1));
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (k % kTilesPerPoll == kTilesPerPoll - 1) run.heed_stop_request(thread);
      const std::size_t tile = (first + k * step) % columns.size();
      if (matrix_.symmetric() && columns[tile].id < matrix_.rows().tiles[row_tile].id) continue;
      const double lowest = floor(row_tile, tile);
      if (bounds_.remembered(row_tile, tile) < lowest) continue;
      const double gain = bounds_.from_features(row_tile, tile, lowest);
      if (gain < lowest) {
        bounds_.remember(row_tile, tile, gain);
      } else {
        visit(row_tile, tile, gain - lowest, thread);
      }
    }
  }

  void revisit_row_of_tiles(std::size_t row_tile, std::size_t thread) {
    std::optional<std::size_t> done;
    for (const Want& want : wants_[row_tile]) {
      if (want.column_tile == done) continue;
      const double gain = want.gain - matrix_.label_table().cell(want.pair).cost;
      if (gain < floor(row_tile, want.column_tile)) continue;
      visit(row_tile, want.column_tile, kInfinity, thread);
      done = want.column_tile;
    }
  }

  [[nodiscard]] Patch patch_for(LabelTable::Cell cell) const {
    if (revisiting_) return {cell.cost, cell.state == State::just_solved};
    if (cell.state != State::bounded) return {cell.cost};
    return {cell.cost, settings_.unsolved == UnsolvedPairs::use_bounds,
            settings_.unsolved == UnsolvedPairs::solve_if_needed};
  }

  /// Whether the leading features put the whole tile below the floor. Where that seldom happens,
  /// only a few tiles are tried.
  bool screens_out(Worker& worker, std::size_t row_tile, std::size_t column_tile) {
    const std::size_t earned = 4 + kScreenedShare / 2 * worker.screened_out + ++worker.visits / 32;
    if (screen_ == nullptr || revisiting_ || worker.screened > earned) return false;
    if (matrix_.rows().tiles[row_tile].id == matrix_.columns().tiles[column_tile].id) return false;
    if (!worker.screen) {
      worker.screen.emplace(screen_->matrix(), *screen_, potentials_, settings_.epsilon);
    }
    ++worker.screened;
    std::ignore = worker.screen->evaluate(row_tile, column_tile, worker.patches);
    const double top = worker.screen->top() * settings_.epsilon;
    if (top >= floor(row_tile, column_tile)) return false;
    ++worker.screened_out;
    bounds_.remember(row_tile, column_tile, top);
    return true;
  }

  /// Label costs above `affordable` put their entries below the floor.
  void visit(std::size_t row_tile, std::size_t column_tile, double affordable, std::size_t thread) {
    std::optional<Worker>& slot = workers_[thread];
    Worker& worker =
        slot ? *slot : slot.emplace(Worker{{matrix_, features_, potentials_, settings_.epsilon}});
    const Block::Tile& rows = matrix_.rows().tiles[row_tile];
    const Block::Tile& columns = matrix_.columns().tiles[column_tile];
    const bool uses_bounds = !revisiting_ && settings_.unsolved != UnsolvedPairs::leave_out;
    // Where most rows have a label of their own, a formula is quicker than a cell for each pair.
    const bool by_formula =
        matrix_.label_table().on_a_line() &&
        16 * rows.runs.size() * columns.runs.size() > rows.points.size() * columns.points.size();
    if (by_formula) {
      worker.cells.clear();
    } else {
      matrix_.label_cells(rows, columns, uses_bounds, worker.cells);
    }
    worker.patches.resize(worker.cells.size());
    std::ranges::transform(worker.cells, worker.patches.begin(),
                           [&](LabelTable::Cell cell) { return patch_for(cell); });
    const auto matters = [&](const Patch& patch) {
      return (patch.shown || patch.watched) && patch.label_cost <= affordable;
    };
    if (!by_formula && std::ranges::none_of(worker.patches, matters)) return;

    if (screens_out(worker, row_tile, column_tile)) return;
    worker.entries += rows.points.size() * columns.points.size();
    const Tile<Real> tile = worker.evaluator.evaluate(row_tile, column_tile, worker.patches);
    const double top = worker.evaluator.top() * settings_.epsilon;
    if (!revisiting_) bounds_.remember(row_tile, column_tile, top);
    if (top < floor(row_tile, column_tile)) return;
    for (std::size_t k = 0; k < worker.patches.size(); ++k) {
      const Patch& patch = worker.patches[k];
      if (!patch.watched || patch.top <= -settings_.label_depth) continue;
      const LabelPair pair = matrix_.table_pair(rows.runs[k / columns.runs.size()].label,
                                                columns.runs[k % columns.runs.size()].label);
      wants_[row_tile].push_back(
          {column_tile, pair, patch.top * settings_.epsilon + patch.label_cost});
    }
    if (!by_formula && std::ranges::none_of(worker.patches, &Patch::shown)) return;
    consumer_.take(tile, thread);
    if (settings_.rows_move) bounds_.rows_moved(row_tile);
  }

  const CostMatrix& matrix_;
  FeatureTiles& features_;
  TileBounds& bounds_;
  FeatureTiles* screen_;
  const LineValues& potentials_;
  const SweepSettings& settings_;
  TileConsumer& consumer_;
  std::vector<std::optional<Worker>> workers_;
  std::vector<std::vector<Want>> wants_;  ///< By row tile.
  bool revisiting_ = false;               ///< For the pairs that were just solved.
};

}  // namespace

Sweeper::Sweeper(CostMatrix matrix, Format format) : matrix_(std::move(matrix)), bounds_(matrix_) {
  set_format(format);
}

void Sweeper::set_format(Format format) {
  features_.reset();
  features_ = std::make_unique<FeatureTiles>(matrix_, format);
  screen_.reset();
  if (leading_) screen_ = std::make_unique<FeatureTiles>(*leading_, format);
}

void Sweeper::screen_by_leading_features() {
  const std::size_t count = round_up(matrix_.width() / kScreenedShare, 16);
  if (!matrix_.symmetric() || matrix_.width() < 256 || matrix_.rows().piece.total < 1000) return;
  leading_ = matrix_.on_leading_features(count);
  screen_ = std::make_unique<FeatureTiles>(*leading_, features_->format());
}

std::size_t Sweeper::sweep(const LineValues& potentials, const SweepSettings& settings,
                           TileConsumer& consumer, Run& run) {
  bounds_.start(potentials);
  if (features_->format() == Format::float64) {
    return Sweep<double>(matrix_, *features_, bounds_, screen_.get(), potentials, settings,
                         consumer)
        .run(run);
  }
  return Sweep<float>(matrix_, *features_, bounds_, screen_.get(), potentials, settings, consumer)
      .run(run);
}

}  // namespace otdist
