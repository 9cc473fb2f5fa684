#include "cost/cost_matrix.hpp"

#include <algorithm>
#include <functional>

#include "cost/leading_features.hpp"
#include "data/row_kernels.hpp"

namespace otdist {

CostMatrix::CostMatrix(const Communicator& comm, const Cloud& rows, const Cloud& columns,
                       const GroundCost& ground, bool symmetric)
    : comm_(comm),
      ground_(std::make_shared<const GroundCost>(ground)),
      symmetric_(symmetric && !ground.feature_cost),  // Nothing is assumed of the caller's cost.
      squared_offset_(kernels::squared_distance(rows.whole->centre.data(),
                                                columns.whole->centre.data(), rows.rows.width())) {
  const Grid grid = make_grid(comm, rows.total, columns.total);
  rows_ = std::make_shared<Block>(rows, comm, grid.same_rows);
  columns_ = symmetric_ && comm.size() == 1
                 ? rows_
                 : std::make_shared<Block>(columns, comm, grid.same_columns);
  labels_ = std::make_shared<LabelTable>(comm, ground, *rows_, *columns_, symmetric);
  if (!ground.feature_cost) return;
  given_ = std::make_shared<const GivenCost>(comm, ground.feature_cost, ground.typical_feature_cost,
                                             *rows_, *columns_);
  rows_->given_at = given_->offsets(*rows_, true);
  columns_->given_at = given_->offsets(*columns_, false);
}

CostMatrix CostMatrix::between(const Communicator& comm, const Cloud& rows, const Cloud& columns,
                               const GroundCost& ground) {
  return {comm, rows, columns, ground, false};
}

CostMatrix CostMatrix::within(const Communicator& comm, const Cloud& cloud,
                              const GroundCost& ground) {
  return {comm, cloud, cloud, ground, true};
}

CostMatrix CostMatrix::transposed() const {
  CostMatrix matrix = *this;
  std::swap(matrix.rows_, matrix.columns_);
  matrix.transposed_ = !transposed_;
  return matrix;
}

CostMatrix CostMatrix::coarsened(std::size_t row_stride, std::size_t column_stride) const {
  const auto coarser = [&](const std::shared_ptr<Block>& block, std::size_t stride) {
    if (stride == 1) return block;
    auto coarse =
        std::make_shared<Block>(coarsen(comm_, block->piece, stride), comm_, block->axis.comm());
    if (is_given()) coarse->given_at = given_->offsets(*coarse, (block == rows_) != transposed_);
    return coarse;
  };
  CostMatrix matrix = *this;
  matrix.rows_ = coarser(rows_, row_stride);
  matrix.columns_ = coarser(columns_, column_stride);
  return matrix;
}

CostMatrix CostMatrix::on_leading_features(std::size_t count) const {
  const Cloud cloud = leading_features(comm_, rows_->piece, count);
  CostMatrix matrix = *this;
  matrix.rows_ = std::make_shared<Block>(cloud, comm_, rows_->axis.comm());
  matrix.columns_ = columns_ == rows_
                        ? matrix.rows_
                        : std::make_shared<Block>(cloud, comm_, columns_->axis.comm());
  return matrix;
}

CostMatrix CostMatrix::with_columns_of(const CostMatrix& other) const {
  CostMatrix matrix = *this;
  matrix.columns_ = other.columns_;
  return matrix;
}

LineValues CostMatrix::spread(const LineValues& pieces) const {
  return {rows_->axis.spread(pieces.rows), columns_->axis.spread(pieces.columns)};
}

LineValues CostMatrix::collect(LineValues sides) const {
  LineValues sums{rows_->axis.collect(std::move(sides.rows)),
                  columns_->axis.collect(std::move(sides.columns))};
  if (symmetric_) {
    std::ranges::transform(sums.rows, sums.columns, sums.rows.begin(), std::plus());
    sums.columns = sums.rows;
  }
  return sums;
}

void CostMatrix::label_cells(const Block::Tile& rows, const Block::Tile& columns, bool tight,
                             std::vector<LabelTable::Cell>& cells) const {
  const std::size_t width = columns.runs.size();
  cells.resize(rows.runs.size() * width);
  if (transposed_) {
    labels_->fill(columns.runs, rows.runs, tight, {cells.data(), 1, width});
  } else {
    labels_->fill(rows.runs, columns.runs, tight, {cells.data(), width, 1});
  }
}

LineValues CostMatrix::ceilings() const {
  // By convexity, (r + r')^p is at most the mean of (2r)^p and (2r')^p.
  const auto half_power = [&](double radius) {
    return power_of_root(square(2 * radius), ground_->p) / 2;
  };
  const auto side = [&](const Block& block, const std::vector<double>& label_radii) {
    const Cloud& cloud = block.piece;
    const auto before = std::span(block.axis.piece_sizes())
                            .first(static_cast<std::size_t>(block.axis.comm().rank()));
    const double* own_radii = block.squared_radii.data() + total_of(before);
    std::vector<double> values(own_radii, own_radii + cloud.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double radius = std::sqrt(values[k]) + std::sqrt(squared_offset_) / 2;
      values[k] = feature_weight() * (is_given() ? given_->largest() / 2 : half_power(radius));
      if (ground_->labels == nullptr) continue;
      values[k] +=
          ground_->label_weight * half_power(label_radii[cloud.whole->label_ids[cloud.labels[k]]]);
    }
    return values;
  };
  return {side(*rows_, transposed_ ? ground_->column_label_radii : ground_->row_label_radii),
          side(*columns_, transposed_ ? ground_->row_label_radii : ground_->column_label_radii)};
}

}  // namespace otdist
