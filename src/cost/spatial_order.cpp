#include "cost/spatial_order.hpp"

#include <algorithm>
#include <array>

#include "core/blas.hpp"
#include "core/random.hpp"
#include "parallel/ranking.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

constexpr std::size_t kMaxAxes = 6;
using Cell = std::array<std::uint32_t, kMaxAxes>;

/// A Hilbert curve through the cube [−1, 1]^axes.
class Curve {
 public:
  explicit Curve(std::size_t axes)
      : axes_(axes), bits_(std::min<std::size_t>(24, 48 / std::max<std::size_t>(axes, 1))) {}

  [[nodiscard]] std::uint64_t position(const double* point) const {
    Cell cell{};
    const auto cells = static_cast<double>((1U << bits_) - 1);
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      cell[axis] = static_cast<std::uint32_t>((std::clamp(point[axis], -1.0, 1.0) + 1) / 2 * cells);
    }
    orient(cell);
    std::uint64_t code = 0;
    for (std::size_t bit = bits_; bit-- > 0;) {
      for (std::size_t axis = 0; axis < axes_; ++axis) code = code << 1 | (cell[axis] >> bit & 1);
    }
    for (int shift = 1; shift < 64; shift *= 2) code ^= code >> shift;  // From Gray code.
    return code;
  }

 private:
  /// Turns and mirrors each sub-cube so that the curve leaves one where it enters the next.
  void orient(Cell& cell) const {
    for (std::size_t bit = bits_ - 1; bit > 0; --bit) {
      const std::uint32_t below = (1U << bit) - 1;
      for (std::size_t axis = 0; axis < axes_; ++axis) {
        const std::uint32_t set = 0U - (cell[axis] >> bit & 1);
        const std::uint32_t swapped = (cell[0] ^ cell[axis]) & below & ~set;
        cell[0] ^= swapped | (below & set);
        cell[axis] ^= swapped;
      }
    }
  }

  std::size_t axes_;
  std::size_t bits_;
};

/// The rows in `axes` coordinates of about unit spread: their own, or random projections.
std::vector<double> coordinates(const Sample& sample, std::size_t axes) {
  constexpr std::size_t kBatch = 32;
  const Rows& rows = sample.rows;
  const std::size_t width = rows.width();
  const double scale = sample.variance > 0 ? 1 / std::sqrt(sample.variance) : 1;
  std::vector<float> directions(axes * width);
  RandomStream random(0, 0);
  for (std::size_t k = 0; k < directions.size(); ++k) {
    const float own_axis = k / width == k % width ? 1.0F : 0.0F;
    directions[k] = axes == width ? own_axis : static_cast<float>(3 * random.uniform() - 1.5);
  }
  std::vector<double> points(rows.size() * axes);
  parallel_ranges(rows.size(), 1 + 50'000 / (width + 8), [&](Range range, std::size_t) {
    std::vector<float> centred(kBatch * width);
    std::vector<float> projected(kBatch * axes);
    for (std::size_t first = range.begin; first < range.end; first += kBatch) {
      const std::size_t count = std::min(kBatch, range.end - first);
      for (std::size_t k = 0; k < count; ++k) {
        rows.centred(first + k, sample.mean.data(), scale, centred.data() + k * width);
      }
      multiply_transposed(centred.data(), directions.data(), count, axes, width, projected.data(),
                          axes);
      std::copy_n(projected.data(), count * axes, points.data() + first * axes);
    }
  });
  // Squashing, unlike a bounding box, keeps an outlier from putting all other rows in one cell.
  for (double& x : points) x = std::isfinite(x) ? x / std::sqrt(9 + x * x) : 0;
  return points;
}

std::vector<std::size_t> order_classes(const Communicator& comm, const std::vector<double>& points,
                                       const std::vector<std::uint32_t>& labels,
                                       std::size_t classes, std::size_t axes) {
  std::vector<double> sums(classes * (axes + 1));
  for (std::size_t row = 0; row < labels.size(); ++row) {
    double* sum = &sums[labels[row] * (axes + 1)];
    for (std::size_t axis = 0; axis < axes; ++axis) sum[axis] += points[row * axes + axis];
    sum[axes] += 1;
  }
  all_reduce(comm, sums);
  const Curve curve(axes);
  std::vector<std::uint64_t> keys(classes);
  for (std::size_t label = 0; label < classes; ++label) {
    double* sum = &sums[label * (axes + 1)];
    for (std::size_t axis = 0; axis < axes; ++axis) sum[axis] /= std::max(sum[axes], 1.0);
    keys[label] = curve.position(sum);
  }
  return sorted_positions(keys);
}

}  // namespace

SpatialOrder spatial_order(const Communicator& comm, const Sample& sample,
                           const std::vector<std::uint32_t>& labels, std::size_t classes) {
  const std::size_t axes = std::min(sample.rows.width(), kMaxAxes);
  const std::vector<double> points = coordinates(sample, axes);
  SpatialOrder order{.class_positions = order_classes(comm, points, labels, classes, axes)};

  const Curve curve(axes);
  const std::size_t first = sum_before(comm, sample.rows.size());
  std::vector<std::array<std::uint64_t, 3>> keys(sample.rows.size());
  parallel_ranges(keys.size(), 1000, [&](Range range, std::size_t) {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      keys[row] = {labels.empty() ? 0 : order.class_positions[labels[row]],
                   curve.position(points.data() + row * axes), first + row};
    }
  });
  order.row_positions = sorted_positions(comm, keys);
  return order;
}

}  // namespace otdist
