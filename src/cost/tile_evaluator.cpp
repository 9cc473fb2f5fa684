#include "cost/tile_evaluator.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "cost/tile_kernels.hpp"

namespace otdist {

template <class Real>
TileEvaluator<Real>::TileEvaluator(const CostMatrix& matrix, FeatureTiles& features,
                                   const LineValues& potentials, double epsilon)
    : matrix_(matrix),
      features_(features),
      potentials_(potentials),
      per_epsilon_(1 / epsilon),
      norm_scale_(std::pow(matrix.feature_weight() / epsilon, 2 / matrix.p())),
      folded_scale_(matrix.p() == 2 ? norm_scale_ : 0),
      products_(matrix.rows().piece.whole->tile_rows * features.stride(), 0),
      exponents_(products_.size()),
      unrounded_rows_(matrix.rows().piece.whole->tile_rows),
      unrounded_columns_(features.stride()),
      row_terms_(unrounded_rows_.size()),
      row_norms_(unrounded_rows_.size()),
      column_terms_(features.stride()),
      column_norms_(features.stride(), 0),
      mask_(features.stride(), 0),
      column_tops_(features.stride()) {}

template <class Real>
void TileEvaluator<Real>::load_columns(Range columns, std::size_t padded) {
  const double* norms = &features_.norms().columns[columns.begin];
  const double* potentials = &potentials_.columns[columns.begin];
  for (std::size_t j = 0; j < columns.size(); ++j) {
    unrounded_columns_[j] = potentials[j] * per_epsilon_ - folded_scale_ * norms[j];
    column_norms_[j] = static_cast<Real>(norm_scale_ * norms[j]);
  }
  std::fill(&column_terms_[columns.size()], &column_terms_[padded], kernels::kAbsent);
}

template <class Real>
double TileEvaluator<Real>::load_rows(Range rows) {
  const double* norms = &features_.norms().rows[rows.begin];
  const double* potentials = &potentials_.rows[rows.begin];
  for (std::size_t i = 0; i < rows.size(); ++i) {
    unrounded_rows_[i] = potentials[i] * per_epsilon_ - folded_scale_ * norms[i];
    row_norms_[i] = static_cast<Real>(norm_scale_ * norms[i]);
  }
  // What the rows have in common cancels against the label cost, so must do so before rounding.
  // Taking the weighted mean leaves the least to round where the mass is.
  const double* weights = &matrix_.rows().weights[rows.begin];
  const double common =
      std::transform_reduce(weights, weights + rows.size(), unrounded_rows_.begin(), 0.0) /
      std::reduce(weights, weights + rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    row_terms_[i] = static_cast<Real>(unrounded_rows_[i] - common);
  }
  return common;
}

template <class Real>
void TileEvaluator<Real>::write_exponents(std::size_t rows, std::size_t columns,
                                          const Real* products, Real* exponents) {
  const Real top =
      kernels::exponents<Real>({.products = products,
                                .exponents = exponents,
                                .stride = features_.stride(),
                                .rows = rows,
                                .columns = round_up(columns, kTileStep),
                                .p = matrix_.p(),
                                .scale = static_cast<Real>(norm_scale_ * features_.product_scale()),
                                .row_terms = row_terms_.data(),
                                .column_terms = column_terms_.data(),
                                .row_norms = row_norms_.data(),
                                .column_norms = column_norms_.data(),
                                .mask = mask_.data(),
                                .column_tops = column_tops_.data()});
  top_ = std::max<double>(top_, top);
}

template <class Real>
void TileEvaluator<Real>::evaluate_on_line(Range rows, Range columns, const Real* products) {
  const double scale = std::pow(per_epsilon_, 1 / matrix_.p());
  const auto place_of = [&](Side side, std::uint32_t label) {
    if (matrix_.is_transposed()) side = side == Side::row ? Side::column : Side::row;
    return scale * matrix_.label_table().place_on_line(side, label);
  };
  std::vector<double> places(round_up(columns.size(), kTileStep));
  std::vector<double> terms(places.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    places[j] = place_of(Side::column, matrix_.columns().labels[columns.begin + j]);
  }
  std::ranges::fill(mask_, 0);
  for (std::size_t i = rows.begin; i < rows.end; ++i) {
    kernels::terms_on_line(unrounded_columns_.data(), load_rows({i, i + 1}), places.data(),
                           place_of(Side::row, matrix_.rows().labels[i]), matrix_.p(), terms.data(),
                           terms.size());
    std::copy_n(terms.begin(), columns.size(), column_terms_.begin());
    const std::size_t offset = (i - rows.begin) * features_.stride();
    write_exponents(1, columns.size(), products + offset, exponents_.data() + offset);
  }
}

template <class Real>
void TileEvaluator<Real>::evaluate_run(const Block::Tile& columns, Range rows, const Real* products,
                                       Real* exponents, std::span<Patch> patches) {
  const auto part_of_tile = [&](std::size_t run) {
    const Range points = columns.runs[run].points;
    return Range{points.begin - columns.points.begin, points.end - columns.points.begin};
  };
  if (std::ranges::none_of(patches,
                           [](const Patch& patch) { return patch.shown || patch.watched; })) {
    std::fill_n(exponents, rows.size() * features_.stride(), kernels::kAbsent);
    top_ = kInfinity;
    return;
  }
  const double common = load_rows(rows);
  for (std::size_t run = 0; run < patches.size(); ++run) {
    const double shift = common - patches[run].label_cost * per_epsilon_;
    const Real mask = patches[run].shown ? 0 : kernels::kAbsent;
    const Range part = part_of_tile(run);
    for (std::size_t j = part.begin; j < part.end; ++j) {
      column_terms_[j] = static_cast<Real>(unrounded_columns_[j] + shift);
      mask_[j] = mask;
    }
  }
  write_exponents(rows.size(), columns.points.size(), products, exponents);
  for (std::size_t run = 0; run < patches.size(); ++run) {
    if (!patches[run].watched) continue;
    const Range part = part_of_tile(run);
    Real patch_top = kernels::kAbsent;
    for (std::size_t j = part.begin; j < part.end; ++j) {
      patch_top = std::max(patch_top, column_tops_[j]);
    }
    patches[run].top = patch_top;
  }
}

template <class Real>
void TileEvaluator<Real>::correct_close_pairs(Range rows, Range columns, const Real* products) {
  EntryReader reader(matrix_);
  const LineValues& norms = features_.norms();
  const double scale = features_.product_scale();
  // The range is a row's part plus a column's, so one pass tells whether a row has any pair in it.
  std::vector<double> column_margins(columns.size());
  for (std::size_t j = columns.begin; j < columns.end; ++j) {
    column_margins[j - columns.begin] = features_.close_range(rows.begin, j) - norms.columns[j];
  }
  for (std::size_t i = rows.begin; i < rows.end; ++i) {
    if constexpr (std::is_same_v<Real, double>) {
      const double top = kernels::affine_maximum(column_margins.data(),
                                                 products + (i - rows.begin) * features_.stride(),
                                                 0, std::array{-scale}, columns.size());
      if (top + features_.close_range(i, columns.begin) < norms.rows[i]) continue;
    }
    for (std::size_t j = columns.begin; j < columns.end; ++j) {
      const std::size_t entry = (i - rows.begin) * features_.stride() + j - columns.begin;
      const double rough = norms.rows[i] + norms.columns[j] + scale * products[entry];
      if (rough >= features_.close_range(i, j) || exponents_[entry] < kernels::kAbsent / 2)
        continue;
      const double exact = matrix_.rows().rows.squared_distance(i, matrix_.columns().rows, j);
      exponents_[entry] =
          static_cast<Real>((potentials_.rows[i] + potentials_.columns[j] -
                             reader.label_cost(i, j) - matrix_.feature_cost(exact)) *
                            per_epsilon_);
    }
  }
}

template <class Real>
Tile<Real> TileEvaluator<Real>::evaluate(std::size_t row_tile, std::size_t column_tile,
                                         std::span<Patch> patches) {
  const Block::Tile& rows = matrix_.rows().tiles[row_tile];
  const Block::Tile& columns = matrix_.columns().tiles[column_tile];
  const std::size_t padded = round_up(columns.points.size(), kTileStep);
  const std::size_t stride = features_.stride();
  const Real* products = matrix_.feature_weight() == 0
                             ? products_.data()
                             : features_.products(row_tile, column_tile, products_.data());
  load_columns(columns.points, padded);
  top_ = kernels::kAbsent;
  if (patches.empty()) evaluate_on_line(rows.points, columns.points, products);
  for (std::size_t run = 0; run < rows.runs.size() && !patches.empty(); ++run) {
    const Range points = rows.runs[run].points;
    const std::size_t offset = (points.begin - rows.points.begin) * stride;
    evaluate_run(columns, points, products + offset, exponents_.data() + offset,
                 patches.subspan(run * columns.runs.size(), columns.runs.size()));
  }
  if (features_.recomputes_close_pairs())
    correct_close_pairs(rows.points, columns.points, products);
  if (matrix_.symmetric() && rows.id == columns.id) {
    for (std::size_t i = 0; i < rows.points.size(); ++i) {
      std::fill_n(&exponents_[i * stride], i + 1, kernels::kAbsent);
    }
  }
  return {row_tile, column_tile, rows.points, columns.points, padded, exponents_.data(), stride};
}

template class TileEvaluator<float>;
template class TileEvaluator<double>;

}  // namespace otdist
