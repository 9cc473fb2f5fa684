#include "cost/kernel_sum.hpp"

#include <algorithm>
#include <numeric>

#include "cost/gaussian_kernel.hpp"
#include "data/row_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

void centre_between(std::array<Cloud, 2>& clouds) {
  std::vector<double> middle = clouds[0].whole->centre;
  for (std::size_t k = 0; k < middle.size(); ++k) {
    middle[k] = std::midpoint(middle[k], clouds[1].whole->centre[k]);
  }
  const double variance = clouds[0].whole->variance + clouds[1].whole->variance;
  for (Cloud& cloud : clouds) {
    cloud.whole = std::make_shared<const Cloud::Whole>(
        Cloud::Whole{middle, variance, cloud.whole->tile_rows});
  }
}

double largest(const std::vector<double>& values) {
  return values.empty() ? 0 : std::ranges::max(values);
}

/// The `values` of a block's points over `divisor`, with each tile filled up with zeros.
template <class Real>
std::vector<Real> by_tile(const Block& block, const std::vector<double>& values, double divisor) {
  const std::size_t step = block.piece.whole->tile_rows;
  std::vector<Real> padded(block.tiles.size() * step);
  for (std::size_t tile = 0; tile < block.tiles.size(); ++tile) {
    const Range points = block.tiles[tile].points;
    for (std::size_t k = 0; k < points.size(); ++k) {
      padded[tile * step + k] = static_cast<Real>(values[points.begin + k] / divisor);
    }
  }
  return padded;
}

}  // namespace

KernelSums::KernelSums(const Communicator& comm, std::array<Cloud, 2> clouds, double scale,
                       Format format)
    : comm_(comm), scale_(scale), format_(format) {
  if (format == Format::int16) centre_between(clouds);
  const std::size_t total = clouds[0].total + clouds[1].total;
  const Grid grid = make_grid(comm, total, total);
  for (std::size_t side = 0; side < 2; ++side) {
    rows_[side] = std::make_shared<Block>(clouds[side], comm, grid.same_rows);
    columns_[side] = comm.size() == 1
                         ? rows_[side]
                         : std::make_shared<Block>(clouds[side], comm, grid.same_columns);
  }
}

bool KernelSums::places_every_point() const {
  if (format_ == Format::float64) return true;
  const double farthest =
      all_max(comm_, std::max(largest(rows_[0]->squared_radii), largest(rows_[1]->squared_radii)));
  return product_error(format_, rows_[0]->rows.width()) * farthest <= 0.01 * scale_;
}

std::vector<double> KernelSums::terms(Block& block, const Block& other) const {
  std::vector<double> norms = block.squared_radii;
  const std::vector<double>& centre = other.piece.whole->centre;
  const double offset =
      kernels::squared_distance(block.piece.whole->centre.data(), centre.data(), centre.size());
  if (format_ == Format::int16) {
    std::ranges::transform(block.packed(format_).rounded(), norms.begin(),
                           &PackedRows::Rounded::squared_radius);
  } else if (offset > 0) {
    norms = block.squared_distances_to(other.piece);
  }
  for (double& norm : norms) norm = (offset / 2 - norm) / scale_;
  return norms;
}

template <class Product, class Real>
double KernelSums::sum(Block& rows, Block& columns, bool symmetric, Run& run) const {
  const PackedRows& left = rows.packed(format_);
  const PackedRows& right = columns.packed(format_);
  const std::vector<double> row_terms = terms(rows, columns);
  const std::vector<Real> column_terms = by_tile<Real>(columns, terms(columns, rows), 1);
  // As shares of the heaviest, equal weights lose nothing to rounding.
  const double heaviest = largest(columns.weights);
  const std::vector<Real> shares = by_tile<Real>(columns, columns.weights, heaviest);
  const std::size_t step = columns.piece.whole->tile_rows;
  const std::size_t stride = step + 16;
  const auto scale = static_cast<Real>(2 * left.unit() * right.unit() / scale_);

  std::vector<Buffer<Product>> scratch(thread_count());
  std::vector<long double> sums(rows.tiles.size());
  std::vector<std::size_t> entries(rows.tiles.size());
  run.share_tasks(rows.tiles.size(), [&](std::size_t i, std::size_t thread) {
    Buffer<Product>& products = scratch[thread];
    products.resize(rows.piece.whole->tile_rows * stride, 0);
    const Block::Tile& tile = rows.tiles[i];
    for (std::size_t j = 0; j < columns.tiles.size(); ++j) {
      const Block::Tile& other = columns.tiles[j];
      if (symmetric && other.id < tile.id) continue;
      if (j % 128 == 127) run.heed_stop_request(thread);
      left.multiply(i, right, j, products.data(), stride);
      const double sum =
          kernels::gaussian_sum<Product, Real>({.products = products.data(),
                                                .stride = stride,
                                                .rows = tile.points.size(),
                                                .columns = other.points.size(),
                                                .scale = scale,
                                                .row_terms = &row_terms[tile.points.begin],
                                                .row_weights = &rows.weights[tile.points.begin],
                                                .column_terms = &column_terms[j * step],
                                                .column_weights = &shares[j * step]});
      sums[i] += symmetric && other.id > tile.id ? 2 * sum : sum;
      entries[i] += tile.points.size() * other.points.size();
    }
  });
  run.cost_entries_here += static_cast<std::int64_t>(total_of(entries));
  return static_cast<double>(heaviest * std::reduce(sums.begin(), sums.end()));
}

double KernelSums::mean(std::size_t row_side, std::size_t column_side, Run& run) const {
  const auto summer = format_ == Format::int16     ? &KernelSums::sum<float, double>
                      : format_ == Format::float32 ? &KernelSums::sum<float, float>
                                                   : &KernelSums::sum<double, double>;
  ++run.passes;
  return all_sum(comm_, (this->*summer)(*rows_[row_side], *columns_[column_side],
                                        row_side == column_side, run));
}

// In the kernel's feature space the discrepancy is the length of a weighted sum of points. Rounding
// moves each point independently, and only the part of a move along that sum counts at first order.
double KernelSums::error_of_moving_points(double squared_discrepancy) const {
  std::array<double, 3> sums{};
  auto& [variance, scatter, reach] = sums;
  for (const std::shared_ptr<Block>& block : rows_) {
    const std::vector<PackedRows::Rounded>& rounded = block->packed(format_).rounded();
    for (std::size_t k = 0; k < block->size(); ++k) {
      const double weight = block->weights[k];
      const double share = weight / block->axis.comm().size();
      // A sixth of the squared quantum for each feature, and the kernel's curvature is 2 / scale.
      const double move = square(rounded[k].quantum) / (3 * scale_);
      variance += share * move;
      scatter += share * weight * move;
      reach += share * weight * rounded[k].squared_radius / scale_;
    }
  }
  all_reduce(comm_, sums);
  const auto width = static_cast<double>(rows_[0]->rows.width());
  const double drift = (width + 2) / 2 * variance;  // The mean move, which is of second order.
  const double along = 4 * std::sqrt(scatter) + drift;
  const double float_products = 12 * kRoundoff<float> * reach;
  return 2 * std::sqrt(std::max(squared_discrepancy, 0.0)) * along + 4 * width * scatter +
         square(drift) + float_products;
}

double KernelSums::error(const KernelMeans& means) const {
  const bool narrow = format_ == Format::float32;
  const double products = product_error(narrow ? format_ : Format::float64, rows_[0]->rows.width());
  const auto share = [&](const Block& block) {
    return products * block.piece.whole->variance / scale_ +
           (narrow ? 2 * kRoundoff<float> : 8 * kRoundoff<double>);
  };
  const double rounding =
      2 * (share(*rows_[0]) * (means.aa + means.ab) + share(*rows_[1]) * (means.bb + means.ab));
  if (format_ != Format::int16) return rounding;
  return rounding + error_of_moving_points(means.squared_discrepancy());
}

}  // namespace otdist
