#include "cost/tile_bounds.hpp"

#include <algorithm>
#include <array>

#include "cost/tile_kernels.hpp"

namespace otdist {
namespace {

constexpr std::size_t kWidestGeometry = 16;
/// Remembering stops where it would outgrow the rest of the solver's memory.
constexpr std::size_t kRememberedPerPoint = 64;

double top_of(const std::vector<double>& values, Range points) {
  return *std::max_element(&values[points.begin], values.data() + points.end);
}

std::vector<double> tile_tops(const Block& block, const std::vector<double>& values) {
  std::vector<double> tops;
  tops.reserve(block.tiles.size());
  for (const Block::Tile& tile : block.tiles) tops.push_back(top_of(values, tile.points));
  return tops;
}

std::vector<double> tile_rises(const Block& block, std::vector<double> now,
                               const std::vector<double>& before) {
  for (std::size_t k = 0; k < now.size(); ++k) now[k] -= before[k];
  return tile_tops(block, now);
}

}  // namespace

TileBounds::TileBounds(const CostMatrix& matrix) : matrix_(matrix) {
  if (matrix.width() <= kWidestGeometry && !matrix.is_given()) {
    rows_ = geometry_of(matrix.rows());
    columns_ = geometry_of(matrix.columns());
  }
  const std::size_t tiles = matrix.rows().tiles.size() * matrix.columns().tiles.size();
  if (tiles <= kRememberedPerPoint * (matrix.rows().size() + matrix.columns().size())) {
    gains_.assign(tiles, kInfinity);
  }
}

TileBounds::Geometry TileBounds::geometry_of(const Block& block) {
  const std::size_t width = block.rows.width();
  Geometry geometry{.centres = std::vector<double>(block.tiles.size() * width),
                    .offsets = std::vector<double>(block.size() * width)};
  std::vector<double> offset(width);
  for (std::size_t tile = 0; tile < block.tiles.size(); ++tile) {
    const Range points = block.tiles[tile].points;
    double* centre = geometry.centres.data() + tile * width;
    for (std::size_t row = points.begin; row < points.end; ++row) {
      block.rows.add_to(row, 1 / static_cast<double>(points.size()), centre);
    }
    double farthest = 0;
    for (std::size_t row = points.begin; row < points.end; ++row) {
      block.rows.centred(row, centre, 1, offset.data());
      double squared = 0;
      for (std::size_t axis = 0; axis < width; ++axis) {
        geometry.offsets[axis * block.size() + row] = offset[axis];
        squared += square(offset[axis]);
      }
      farthest = std::max(farthest, squared);
    }
    geometry.radii.push_back(std::sqrt(farthest));
  }
  return geometry;
}

LineValues TileBounds::tile_extents() const {
  const auto extents = [&](const Block& block, const Geometry& geometry) {
    std::vector<double> values(block.size(), kInfinity);
    for (std::size_t tile = 0; tile < geometry.radii.size(); ++tile) {
      const Range points = block.tiles[tile].points;
      std::fill_n(&values[points.begin], points.size(),
                  matrix_.feature_cost(square(geometry.radii[tile])));
    }
    return values;
  };
  return {extents(matrix_.rows(), rows_), extents(matrix_.columns(), columns_)};
}

void TileBounds::start(const LineValues& potentials) {
  if (potentials_ != nullptr && !gains_.empty()) {
    const auto rows = tile_rises(matrix_.rows(), potentials.rows, previous_.rows);
    const auto columns = tile_rises(matrix_.columns(), potentials.columns, previous_.columns);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < columns.size(); ++j) {
        gains_[i * columns.size() + j] += rows[i] + columns[j];
      }
    }
  }
  potentials_ = &potentials;
  previous_ = potentials;
  tile_tops_ = {tile_tops(matrix_.rows(), potentials.rows),
                tile_tops(matrix_.columns(), potentials.columns)};
}

void TileBounds::rows_moved(std::size_t row_tile) {
  tile_tops_.rows[row_tile] = top_of(potentials_->rows, matrix_.rows().tiles[row_tile].points);
}

double TileBounds::remembered(std::size_t row_tile, std::size_t column_tile) const {
  return gains_.empty() ? kInfinity : gains_[row_tile * tile_tops_.columns.size() + column_tile];
}

void TileBounds::remember(std::size_t row_tile, std::size_t column_tile, double gain) {
  if (!gains_.empty()) gains_[row_tile * tile_tops_.columns.size() + column_tile] = gain;
}

double TileBounds::from_features(std::size_t row_tile, std::size_t column_tile,
                                 double enough) const {
  const double tops = tile_tops_.rows[row_tile] + tile_tops_.columns[column_tile];
  if (rows_.radii.empty()) return tops;

  const std::size_t width = matrix_.width();
  std::array<double, kWidestGeometry> slope{};
  double squared = 0;
  for (std::size_t axis = 0; axis < width; ++axis) {
    slope[axis] =
        rows_.centres[row_tile * width + axis] - columns_.centres[column_tile * width + axis];
    squared += square(slope[axis]);
  }
  const double gap = std::sqrt(squared) - rows_.radii[row_tile] - columns_.radii[column_tile];
  const double by_balls = tops - matrix_.feature_cost(square(std::max(gap, 0.0)));
  if (by_balls < enough || squared == 0) return by_balls;

  // The cost is convex, so it lies above its tangent plane at the centres' difference. That plane
  // follows the slope of the potentials, which balls cannot.
  const double between_centres = matrix_.feature_cost(squared);
  const auto top_along = [&](const Block& block, const Geometry& geometry, std::size_t tile,
                             const std::vector<double>& potentials, double factor) {
    for (std::size_t axis = 0; axis < width; ++axis) slope[axis] *= factor;
    const Range points = block.tiles[tile].points;
    return kernels::affine_maximum(&potentials[points.begin],
                                   geometry.offsets.data() + points.begin, block.size(),
                                   {slope.data(), width}, points.size());
  };
  const double row_top = top_along(matrix_.rows(), rows_, row_tile, potentials_->rows,
                                   -matrix_.p() * between_centres / squared);
  const double column_top =
      top_along(matrix_.columns(), columns_, column_tile, potentials_->columns, -1);
  return std::min(by_balls, row_top + column_top - between_centres);
}

}  // namespace otdist
