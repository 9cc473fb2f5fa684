#include "solver/dense/stored_costs.hpp"

#include "solver/search.hpp"

namespace otdist {
namespace {

/// With more, the plan no longer fits in a core's cache.
constexpr std::size_t kMostEntries = 80'000;
/// With more, solving only the label pairs that matter is worth the general solver's overhead.
constexpr std::size_t kMostLabelPairs = 144;
/// Narrower rows lose more by reading entries again than integers save.
constexpr std::size_t kLeastIntegerWidth = 256;

class CostWriter final : public TileConsumer {
 public:
  CostWriter(DenseMatrix& costs, double unit) : costs_(costs), unit_(unit) {}

  [[nodiscard]] double floor(std::size_t /*row_tile*/, std::size_t /*column_tile*/) const override {
    return -kInfinity;
  }

  void take(const AnyTile& tile, std::size_t /*thread*/) override {
    std::visit([&](const auto& typed) { write(typed); }, tile);
  }

 private:
  template <class Real>
  void write(const Tile<Real>& tile) {
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      std::transform(tile.row(i), tile.row(i) + tile.columns.size(),
                     costs_.row(i) + tile.columns.begin,
                     [unit = unit_](Real exponent) { return -unit * exponent; });
    }
  }

  DenseMatrix& costs_;
  double unit_;
};

std::size_t label_count(const Block& block) { return block.piece.whole->label_ids.size(); }

void solve_label_pairs(const CostMatrix& matrix) {
  if (!matrix.label_table().lazy()) return;
  std::vector<LabelPair> pairs;
  const auto runs_of = [](const Block& block) {
    return label_runs(block.labels, {0, block.size()});
  };
  for (const LabelRun& row : runs_of(matrix.rows())) {
    for (const LabelRun& column : runs_of(matrix.columns())) {
      const LabelPair pair = matrix.table_pair(row.label, column.label);
      if (matrix.label_table().cell(pair).state == LabelTable::State::bounded)
        pairs.push_back(pair);
    }
  }
  matrix.label_table().solve(std::move(pairs));
}

Format storing_format(const CostMatrix& matrix, double epsilon, Precision precision) {
  const Format format = steering_format(matrix, epsilon, precision);
  return format == Format::int16 && matrix.width() < kLeastIntegerWidth ? Format::float32 : format;
}

}  // namespace

bool StoredCosts::suit(const CostMatrix& matrix, const Accuracy& accuracy) {
  const std::size_t entries = matrix.rows().size() * matrix.columns().size();
  const std::size_t label_pairs = label_count(matrix.rows()) * label_count(matrix.columns());
  return matrix.comm().size() == 1 && !matrix.symmetric() && entries <= kMostEntries &&
         4 * sizeof(double) * entries <= accuracy.spare_memory &&
         (!matrix.label_table().lazy() || (label_pairs <= kMostLabelPairs && !accuracy.subsampled));
}

StoredCosts::StoredCosts(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                         bool doubly, Run& run)
    : values(matrix.rows().size(), matrix.columns().size(), kNoEntry),
      sweeper_(matrix, storing_format(matrix, epsilon, accuracy.precision)),
      ceilings_(matrix.ceilings()) {
  const Format format = sweeper_.features().format();
  const double margin = doubly ? product_error(format, matrix.width()) * matrix.p() / 2 : 0;
  // Far from the optimal potentials, an exponent is rounded in proportion to its whole cost.
  const auto slack_of = [&](const Vector& ceilings) {
    return tabulate(ceilings.size(), [&](std::size_t k) {
      return 4 * exponent_roundoff(format) * ceilings[k] + margin * accuracy.scale;
    });
  };
  slack_ = {slack_of(ceilings_.rows), slack_of(ceilings_.columns)};
  solve_label_pairs(matrix);
  CostWriter writer(values, accuracy.scale);
  run.announce_pass();
  sweeper_.sweep(slack_, {accuracy.scale, UnsolvedPairs::use_bounds}, writer, run);
}

double StoredCosts::doubt(std::size_t row, std::size_t column, EntryReader& reader) const {
  const double slack = 2 * (slack_.rows[row] + slack_.columns[column]);
  return slack + sweeper_.features().doubt(row, column, values.row(row)[column], reader);
}

}  // namespace otdist
