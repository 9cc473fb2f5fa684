#include "distance/plan/class_masses.hpp"

#include <algorithm>

#include "core/sorted.hpp"
#include "cost/tile_kernels.hpp"
#include "parallel/route.hpp"

namespace otdist {
namespace {

/// Sorts, and adds up the masses of equal pairs.
void merge(std::vector<PairMass>& masses) {
  std::ranges::stable_sort(masses, {}, &PairMass::pair);
  std::size_t kept = 0;
  for (const PairMass& next : masses) {
    if (kept > 0 && masses[kept - 1].pair == next.pair) {
      masses[kept - 1].mass += next.mass;
    } else {
      masses[kept++] = next;
    }
  }
  masses.resize(kept);
}

/// One thread's sums. Those of a few row classes at a time are dense in the column classes that
/// they have met, and all earlier ones are a list.
class PairSums {
 public:
  explicit PairSums(std::size_t column_classes) : places_(column_classes, kUnmet) {}

  void start(std::vector<std::uint32_t> row_classes) {
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      if (cells_[k] == 0) continue;
      listed_.push_back({{rows_[k % rows_.size()], columns_[k / rows_.size()]}, cells_[k]});
    }
    if (listed_.size() > merge_at_) {
      merge(listed_);
      merge_at_ = std::max(merge_at_, 2 * listed_.size());
    }
    for (const std::uint32_t column : columns_) places_[column] = kUnmet;
    columns_.clear();
    cells_.clear();
    rows_ = std::move(row_classes);
  }

  /// The sums of the present row classes against one column class. They last until the next call.
  double* cells(std::uint32_t column_class) {
    std::size_t& place = places_[column_class];
    if (place == kUnmet) {
      place = cells_.size();
      columns_.push_back(column_class);
      cells_.resize(place + rows_.size());
    }
    return &cells_[place];
  }

  [[nodiscard]] const std::vector<std::uint32_t>& row_classes() const { return rows_; }

  void finish_into(std::vector<PairMass>& masses) {
    start({});
    masses.insert(masses.end(), listed_.begin(), listed_.end());
    listed_ = {};
  }

 private:
  static constexpr std::size_t kUnmet = SIZE_MAX;

  std::vector<std::size_t> places_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> columns_;
  Vector cells_;
  std::vector<PairMass> listed_;
  std::size_t merge_at_ = std::size_t{1} << 20;
};

class ClassSums final : public TileConsumer {
 public:
  ClassSums(const CostMatrix& matrix, const BlockClasses& classes)
      : matrix_(matrix),
        classes_(classes),
        workers_(thread_count(), Worker{PairSums(classes.column_count)}) {}

  [[nodiscard]] double floor(std::size_t /*row_tile*/, std::size_t /*column_tile*/) const override {
    return -EntropicPlan::kDepth;
  }

  void take(const AnyTile& tile, std::size_t thread) override {
    std::visit([&](const auto& typed) { add(typed, workers_[thread]); }, tile);
  }

  std::vector<PairMass> finish() {
    std::vector<PairMass> masses;
    for (Worker& worker : workers_) worker.sums.finish_into(masses);
    return masses;
  }

 private:
  struct Worker {
    PairSums sums;
    std::size_t row_tile = SIZE_MAX;
    std::vector<std::size_t> places;  ///< Of the tile's rows among the sums' row classes.
    std::tuple<Buffer<float>, Buffer<double>> scratch;
  };

  void move_to(Worker& worker, std::size_t row_tile, Range rows) const {
    const auto of_rows = std::span(classes_.rows).subspan(rows.begin, rows.size());
    std::vector<std::uint32_t> distinct(of_rows.begin(), of_rows.end());
    sort_unique(distinct);
    worker.places.clear();
    for (const std::uint32_t label : of_rows) worker.places.push_back(place_in(distinct, label));
    worker.sums.start(std::move(distinct));
    worker.row_tile = row_tile;
  }

  template <class Real>
  void add(const Tile<Real>& tile, Worker& worker) const {
    if (tile.row_tile != worker.row_tile) move_to(worker, tile.row_tile, tile.rows);
    const std::size_t classes = worker.sums.row_classes().size();
    auto& by_column = std::get<Buffer<Real>>(worker.scratch);
    by_column.assign(classes * tile.stride, 0);
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      kernels::add_exponentials<Real>(
          tile.row(i), static_cast<Real>(matrix_.rows().weights[i]), -EntropicPlan::kDepth,
          &by_column[worker.places[i - tile.rows.begin] * tile.stride], tile.padded_columns);
    }
    for (std::size_t j = tile.columns.begin; j < tile.columns.end; ++j) {
      const Real* column = &by_column[j - tile.columns.begin];
      const double weight = matrix_.columns().weights[j];
      double* cells = worker.sums.cells(classes_.columns[j]);
      for (std::size_t k = 0; k < classes; ++k) cells[k] += weight * column[k * tile.stride];
    }
  }

  const CostMatrix& matrix_;
  const BlockClasses& classes_;
  std::vector<Worker> workers_;
};

}  // namespace

std::vector<PairMass> block_masses(const SparsePlan& plan, const BlockClasses& classes) {
  const Pattern& pattern = plan.pattern();
  std::vector<PairSums> parts(thread_count(), PairSums(classes.column_count));
  pattern.share_rows([&](Range range, std::size_t part) {
    std::vector<std::size_t> rows(range.size());
    std::iota(rows.begin(), rows.end(), range.begin);
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return classes.rows[row]; });
    PairSums& sums = parts[part];
    for (const std::size_t row : rows) {
      const std::uint32_t label = classes.rows[row];
      if (sums.row_classes().empty() || sums.row_classes()[0] != label) sums.start({label});
      for (std::size_t k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
        *sums.cells(classes.columns[pattern.columns[k]]) += plan.masses()[k];
      }
    }
  });
  std::vector<PairMass> masses;
  for (PairSums& sums : parts) sums.finish_into(masses);
  return masses;
}

std::vector<PairMass> block_masses(const EntropicPlan& plan, const BlockClasses& classes,
                                   Run& run) {
  ClassSums sums(plan.matrix, classes);
  plan.sweep(sums, run);
  return sums.finish();
}

std::vector<PairMass> sum_blocks(const Communicator& comm, std::vector<PairMass> masses,
                                 std::size_t row_classes) {
  merge(masses);
  if (comm.size() == 1) return masses;
  const auto ranks = static_cast<std::size_t>(comm.size());
  std::vector<int> owners;
  std::size_t owner = 0;
  for (const PairMass& item : masses) {
    while (item.pair.row >= even_share(row_classes, owner, ranks).end) ++owner;
    owners.push_back(static_cast<int>(owner));
  }
  masses = Route(comm, owners).forward(masses);
  merge(masses);
  return masses;
}

void fit_to_classes(const Communicator& comm, std::vector<PairMass>& masses,
                    const std::vector<double>& rows, const std::vector<double>& columns) {
  constexpr int kMostRounds = 30;
  constexpr double kError = 1e-5;
  const auto sums_by = [&](std::uint32_t LabelPair::* side, std::size_t classes) {
    Vector sums(classes);
    for (const PairMass& item : masses) sums[item.pair.*side] += item.mass;
    return sums;
  };
  const auto scale = [&](std::uint32_t LabelPair::* side, const Vector& sums, const Vector& goals) {
    for (auto& [pair, mass] : masses) mass = mass / sums[pair.*side] * goals[pair.*side];
  };
  for (int round = 1;; ++round) {
    scale(&LabelPair::row, sums_by(&LabelPair::row, rows.size()), rows);
    Vector sums = sums_by(&LabelPair::column, columns.size());
    all_reduce(comm, sums);
    if (round == kMostRounds || all_max(comm, deviation({}, sums, columns)) < kError) break;
    scale(&LabelPair::column, sums, columns);
    std::erase_if(masses, [](const PairMass& item) { return item.mass == 0; });
  }
}

}  // namespace otdist
