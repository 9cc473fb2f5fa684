#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cost/block.hpp"
#include "cost/given_cost.hpp"
#include "cost/ground_cost.hpp"
#include "cost/label_table.hpp"

namespace otdist {

/// A number for each row and each column of a matrix: this rank's pieces, unless a comment says
/// the sides of its block.
struct LineValues {
  std::vector<double> rows;
  std::vector<double> columns;
};

/// This rank's block of a ground cost matrix. It is never written out: `sweep` computes it tile
/// by tile. Copies share their points and their label table.
class CostMatrix {
 public:
  /// Collective.
  static CostMatrix between(const Communicator& comm, const Cloud& rows, const Cloud& columns,
                            const GroundCost& ground);
  /// Collective. A cloud against itself, of which sweeps visit only the part above the diagonal.
  static CostMatrix within(const Communicator& comm, const Cloud& cloud, const GroundCost& ground);

  [[nodiscard]] CostMatrix transposed() const;
  /// Collective. The same cost between fewer points; a stride of 1 keeps a side as it is.
  [[nodiscard]] CostMatrix coarsened(std::size_t row_stride, std::size_t column_stride) const;
  /// Collective. A lower bound on a symmetric matrix, from the `count` features that vary most.
  [[nodiscard]] CostMatrix on_leading_features(std::size_t count) const;
  /// These rows against the columns of a coarsened or finer version.
  [[nodiscard]] CostMatrix with_columns_of(const CostMatrix& other) const;

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] Block& rows() const { return *rows_; }
  [[nodiscard]] Block& columns() const { return *columns_; }
  [[nodiscard]] bool symmetric() const { return symmetric_; }
  /// Whether its rows are the cloud that it was given as columns.
  [[nodiscard]] bool is_transposed() const { return transposed_; }
  /// Whether the caller's stored costs stand in for squared distances. `p` is then 2, and where the
  /// points lie says nothing certain about the costs.
  [[nodiscard]] bool is_given() const { return given_ != nullptr; }
  [[nodiscard]] double p() const { return is_given() ? 2 : ground_->p; }
  [[nodiscard]] double feature_weight() const { return ground_->feature_weight; }
  [[nodiscard]] std::size_t width() const { return rows_->rows.width(); }
  /// The squared distance between the two clouds' centres.
  [[nodiscard]] double squared_offset() const { return squared_offset_; }

  /// Pieces.
  [[nodiscard]] LineValues weights() const {
    return {rows_->piece.weights, columns_->piece.weights};
  }

  /// Collective. From pieces to the sides of the block.
  [[nodiscard]] LineValues spread(const LineValues& pieces) const;
  /// Collective. From partial sums on the sides of the block to pieces. Where the matrix is
  /// symmetric, a point's sum as a row and its sum as a column are added.
  [[nodiscard]] LineValues collect(LineValues sides) const;

  [[nodiscard]] LabelTable& label_table() const { return *labels_; }
  /// The labels of a row and a column, in the table's order.
  [[nodiscard]] LabelPair table_pair(std::uint32_t row_label, std::uint32_t column_label) const {
    return transposed_ ? LabelPair{column_label, row_label} : LabelPair{row_label, column_label};
  }
  /// The cells of a tile, one per row run and column run, row-major. See `LabelTable::fill`.
  void label_cells(const Block::Tile& rows, const Block::Tile& columns, bool tight,
                   std::vector<LabelTable::Cell>& cells) const;

  /// The feature cost at a squared distance.
  [[nodiscard]] double feature_cost(double squared_distance) const {
    return feature_weight() * power_of_root(squared_distance, p());
  }

  [[nodiscard]] double squared_distance(std::size_t row, std::size_t column) const {
    if (is_given()) return given_->values()[rows_->given_at[row] + columns_->given_at[column]];
    return rows_->rows.squared_distance(row, columns_->rows, column);
  }

  [[nodiscard]] double typical_given_cost() const { return ground_->typical_feature_cost; }

  /// Pieces such that no cost exceeds its row's number plus its column's.
  [[nodiscard]] LineValues ceilings() const;

 private:
  CostMatrix(const Communicator& comm, const Cloud& rows, const Cloud& columns,
             const GroundCost& ground, bool symmetric);

  Communicator comm_;
  std::shared_ptr<const GroundCost> ground_;
  bool symmetric_;
  bool transposed_ = false;
  double squared_offset_ = 0;
  std::shared_ptr<Block> rows_;
  std::shared_ptr<Block> columns_;
  std::shared_ptr<LabelTable> labels_;
  std::shared_ptr<const GivenCost> given_;
};

/// Single entries of the block, in float64. Not to be shared between threads.
class EntryReader {
 public:
  explicit EntryReader(const CostMatrix& matrix) : matrix_(matrix) {}

  /// Exact but for the label table's doubt, or a lower bound where the label pair is unsolved.
  [[nodiscard]] double cost(std::size_t row, std::size_t column) {
    return matrix_.feature_cost(matrix_.squared_distance(row, column)) + label_cost(row, column);
  }

  [[nodiscard]] double label_cost(std::size_t row, std::size_t column) {
    return cell(row, column).cost;
  }

  [[nodiscard]] bool is_solved(std::size_t row, std::size_t column) {
    return cell(row, column).state != LabelTable::State::bounded;
  }

 private:
  const LabelTable::Cell& cell(std::size_t row, std::size_t column) {
    const LabelPair pair =
        matrix_.table_pair(matrix_.rows().labels[row], matrix_.columns().labels[column]);
    if (pair != last_pair_) {
      last_pair_ = pair;
      last_cell_ = matrix_.label_table().cell(pair);
    }
    return last_cell_;
  }

  const CostMatrix& matrix_;
  LabelPair last_pair_ = {~0U, ~0U};
  LabelTable::Cell last_cell_;
};

}  // namespace otdist
