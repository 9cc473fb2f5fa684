#include "cost/feature_tiles.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace otdist {
namespace {

/// For each point, the weighted mean of the squared radii in its tile's run of one label.
std::vector<double> run_radii(const Block& block) {
  std::vector<double> means(block.size());
  for (const Block::Tile& tile : block.tiles) {
    for (const auto& [run, label] : tile.runs) {
      const auto weights = std::span(block.weights).subspan(run.begin, run.size());
      const double total = std::transform_reduce(weights.begin(), weights.end(),
                                                 &block.squared_radii[run.begin], 0.0);
      std::fill_n(&means[run.begin], run.size(),
                  total / std::reduce(weights.begin(), weights.end()));
    }
  }
  return means;
}

}  // namespace

FeatureTiles::FeatureTiles(const CostMatrix& matrix, Format format)
    : matrix_(matrix),
      rows_(matrix.rows().packed(format)),
      columns_(matrix.columns().packed(format)),
      // The padding keeps a tile's rows out of each other's cache sets.
      stride_(matrix.columns().piece.whole->tile_rows + 16),
      close_factor_(format == Format::float64 && matrix.p() < 2 ? 1e9 : 0) {
  // At p = 2 the norms cancel against the potentials in float64. Otherwise a tile adds them itself.
  const bool narrow_sum = matrix.p() != 2 && format != Format::float64;
  const double sum_error = narrow_sum ? 8 * kRoundoff<float> : 8 * kRoundoff<double>;
  const double error = product_error(format, matrix.width());
  const auto prepare = [&](Block& block, const Block& other, std::vector<double>& norms,
                           std::vector<double>& errors) {
    if (matrix.is_given()) {
      errors.assign(block.size(), sum_error * matrix.typical_given_cost());
      norms.assign(block.size(), -sum_error * matrix.typical_given_cost());
      return;
    }
    norms = block.squared_distances_to(other.piece);
    for (std::size_t k = 0; k < norms.size(); ++k) {
      errors.push_back(error * block.squared_radii[k] + sum_error * norms[k]);
      norms[k] -= errors[k] + matrix.squared_offset() / 2;
    }
  };
  prepare(matrix.rows(), matrix.columns(), norms_.rows, errors_.rows);
  prepare(matrix.columns(), matrix.rows(), norms_.columns, errors_.columns);
  if (narrow_sum || matrix.is_given()) return;
  // A run's rows are rounded about their mean, so far rows blur a near one's exponents too.
  const std::vector<double> radii = run_radii(matrix.rows());
  for (std::size_t k = 0; k < radii.size(); ++k) {
    errors_.rows[k] += 2 * exponent_roundoff(format) * radii[k];
    norms_.rows[k] -= 2 * exponent_roundoff(format) * radii[k];
  }
}

double FeatureTiles::doubt_at(std::size_t row, std::size_t column, double feature_cost) const {
  if (matrix_.feature_weight() == 0) return 0;
  const double power = std::max(feature_cost, 0.0) / matrix_.feature_weight();
  const double squared = matrix_.p() == 1 ? square(power) : std::pow(power, 2 / matrix_.p());
  if (squared < close_range(row, column) / 2) return 0;
  return matrix_.feature_cost(squared + shortfall(row, column)) - matrix_.feature_cost(squared);
}

double FeatureTiles::rely_on_averaging(double epsilon) {
  // Sums over the sides of all blocks count each point once per rank that shares it.
  const auto total = [&](auto term) {
    double sum = 0;
    for (const auto& [block, errors] : {std::pair(&matrix_.rows(), &errors_.rows),
                                        std::pair(&matrix_.columns(), &errors_.columns)}) {
      for (std::size_t k = 0; k < block->size(); ++k)
        sum += term(block->weights[k] * (*errors)[k]) / block->axis.comm().size();
    }
    return all_sum(matrix_.comm(), sum);
  };
  const double before = total([](double error) { return error; });
  if (before == 0) return 1;
  const double scatter = total([&](double error) { return square(error / before); });
  const double left = 3 * std::sqrt(scatter);
  for (const auto& [norms, errors] :
       {std::pair(&norms_.rows, &errors_.rows), std::pair(&norms_.columns, &errors_.columns)}) {
    for (std::size_t k = 0; k < norms->size(); ++k) {
      // The plan favours entries that were rounded down, by an amount of second order.
      const double favour = matrix_.feature_cost((*errors)[k]) / (4 * epsilon);
      const double error = (*errors)[k] * std::min(left + favour, 1.0);
      (*norms)[k] += std::exchange((*errors)[k], error) - error;
    }
  }
  return total([](double error) { return error; }) / before;
}

void FeatureTiles::store_products(std::size_t spare_bytes) {
  // Writing a product to fresh memory takes as long as about 100 float or 1,000 int16 features.
  if (!stored_.empty() || matrix_.width() < (format() == Format::int16 ? 1536 : 128)) return;
  // Capped, so that memory never grows with n × m.
  const std::size_t bytes = std::min(spare_bytes / 2, std::size_t{448} << 20);
  const std::size_t value_bytes = format() == Format::float64 ? sizeof(double) : sizeof(float);
  tile_bytes_ = matrix_.rows().piece.whole->tile_rows * stride_ * value_bytes;
  stored_.resize(matrix_.rows().tiles.size() * matrix_.columns().tiles.size());
  store_.resize(std::min(stored_.size(), bytes / tile_bytes_) * tile_bytes_);
}

template <class Real>
const Real* FeatureTiles::gather(std::size_t row_tile, std::size_t column_tile, Real* out) const {
  const Range rows = matrix_.rows().tiles[row_tile].points;
  const Range columns = matrix_.columns().tiles[column_tile].points;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      out[i * stride_ + j] =
          static_cast<Real>(matrix_.squared_distance(rows.begin + i, columns.begin + j));
    }
  }
  return out;
}

template <class Real>
const Real* FeatureTiles::products(std::size_t row_tile, std::size_t column_tile, Real* scratch) {
  Real* out = scratch;
  if (!stored_.empty()) {
    std::byte*& place = stored_[row_tile * matrix_.columns().tiles.size() + column_tile];
    if (place != nullptr) return reinterpret_cast<const Real*>(place);
    if (const std::size_t offset = used_.fetch_add(tile_bytes_); offset < store_.size()) {
      place = store_.data() + offset;
      out = reinterpret_cast<Real*>(place);
      // Kernels read whole vectors, past the end of a short tile.
      const bool is_short = matrix_.columns().tiles[column_tile].points.size() % kTileStep != 0;
      if (is_short) std::fill_n(out, tile_bytes_ / sizeof(Real), Real{0});
    }
  }
  if (matrix_.is_given()) return gather(row_tile, column_tile, out);
  rows_.multiply(row_tile, columns_, column_tile, out, stride_);
  return out;
}

template const float* FeatureTiles::products(std::size_t, std::size_t, float*);
template const double* FeatureTiles::products(std::size_t, std::size_t, double*);

}  // namespace otdist
