#pragma once

#include <span>
#include <vector>

#include "cost/feature_tiles.hpp"
#include "cost/tile.hpp"

namespace otdist {

/// One thread's means to turn products, potentials and label costs into exponents.
template <class Real>
class TileEvaluator {
 public:
  /// A label pair's part of the tile.
  struct Patch {
    double label_cost = 0;
    bool shown = true;     ///< If not, its exponents are `kernels::kAbsent`.
    bool watched = false;  ///< If so, `evaluate` fills in `top`.
    double top = 0;        ///< Its largest exponent, shown or not.
  };

  /// `potentials` are on the sides of the block.
  TileEvaluator(const CostMatrix& matrix, FeatureTiles& features, const LineValues& potentials,
                double epsilon);

  /// `patches` has one entry per row run and column run, row-major, or none where the labels lie
  /// on a line. The tile lasts until the next call.
  Tile<Real> evaluate(std::size_t row_tile, std::size_t column_tile, std::span<Patch> patches);

  /// No exponent of the last tile, shown or not, is larger.
  [[nodiscard]] double top() const { return top_; }

 private:
  void load_columns(Range columns, std::size_t padded);
  /// Returns the amount by which it lowered the row terms, for the column terms to make up.
  double load_rows(Range rows);
  /// Of the rows and columns that are loaded.
  void write_exponents(std::size_t rows, std::size_t columns, const Real* products,
                       Real* exponents);
  void evaluate_on_line(Range rows, Range columns, const Real* products);
  void evaluate_run(const Block::Tile& columns, Range rows, const Real* products, Real* exponents,
                    std::span<Patch> patches);

  void correct_close_pairs(Range rows, Range columns, const Real* products);

  const CostMatrix& matrix_;
  FeatureTiles& features_;
  const LineValues& potentials_;
  double per_epsilon_;
  /// Brings a squared distance to the scale on which its p/2-th power is an exponent.
  double norm_scale_;
  /// The same where the norms go into the terms, at p = 2. Otherwise 0.
  double folded_scale_;
  double top_ = 0;
  Buffer<Real> products_;
  Buffer<Real> exponents_;
  std::vector<double> unrounded_rows_;
  std::vector<double> unrounded_columns_;
  Buffer<Real> row_terms_;
  Buffer<Real> row_norms_;
  Buffer<Real> column_terms_;
  Buffer<Real> column_norms_;
  Buffer<Real> mask_;
  Buffer<Real> column_tops_;
};

}  // namespace otdist
