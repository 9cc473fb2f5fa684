#include "catalog/memory_needs.hpp"

#include <algorithm>
#include <cmath>

#include "distance/gromov/coupling.hpp"
#include "parallel/grid.hpp"
#include "solver/transport.hpp"

namespace otdist::catalog {
namespace {

/// The program and its libraries.
constexpr double kProcessBytes = 32 << 20;
constexpr double kTileBytesPerThread = 8 << 20;
/// The classes are not known before the labels are read.
constexpr double kAssumedClasses = 1000;

/// The rows of A and of B in one rank's block.
std::pair<double, double> block_rows(Shape a, Shape b, int ranks) {
  const int height =
      grid_height(ranks, static_cast<std::size_t>(a.rows), static_cast<std::size_t>(b.rows));
  return {rows_per_part(a, height), rows_per_part(b, ranks / height)};
}

double block_memory(Shape shape, double rows, int ranks) {
  const int copied_bytes = ranks > 1 ? shape.value_bytes : 0;
  constexpr int kQuantisedBytes = 2;
  return rows * (static_cast<double>(shape.width) * (copied_bytes + kQuantisedBytes) +
                 kSolverBytesPerLine);
}

double factor_memory(Shape shape, double block_rows) {
  const auto width = static_cast<double>(shape.width);
  const double rows = std::max(static_cast<double>(shape.rows), 1.0);
  return block_rows * std::min(1.0, kAssumedClasses * width / rows) * width * sizeof(float);
}

double clustering_memory(const Clustering& method, Shape shape, int ranks) {
  if (std::holds_alternative<std::monostate>(method)) return 0;
  const double copy = own_rows_memory({shape.rows, shape.width, sizeof(float)}, ranks);
  if (std::holds_alternative<KMeans>(method)) return copy;
  constexpr double kBytesPerRow = 32;
  const double visitors = ranks > 1 ? own_rows_memory(shape, ranks) + copy : 0;
  return copy + visitors + kBytesPerRow * rows_per_part(shape, 1);
}

}  // namespace

double transport_memory(Shape a, Shape b, int ranks, int threads) {
  const auto [rows_a, rows_b] = block_rows(a, b, ranks);
  return own_rows_memory(a, ranks) + own_rows_memory(b, ranks) + block_memory(a, rows_a, ranks) +
         block_memory(b, rows_b, ranks) + kProcessBytes +
         threads * (kTileBytesPerThread + 2 * std::min(std::max(rows_a, rows_b), 256.0) *
                                              static_cast<double>(a.width) * sizeof(double));
}

double labelled_transport_memory(Shape a, Shape b, int ranks, int threads) {
  const auto [rows_a, rows_b] = block_rows(a, b, ranks);
  // Each thread factors one covariance, or multiplies two factors, at a time.
  const auto side =
      static_cast<double>(std::min({a.width, std::max(a.rows, b.rows) / 2, std::int64_t{2048}}));
  const double workspace = threads * 3 * side * side * sizeof(double);
  return transport_memory(a, b, ranks, threads) + workspace + factor_memory(a, rows_a) +
         factor_memory(b, rows_b);
}

double kernel_sum_memory(Shape a, Shape b, int ranks, int threads) {
  constexpr double kBytesPerRow = 256;
  const auto [rows_a, rows_b] = block_rows(a, b, ranks);
  const int copied_bytes = ranks > 1 ? 2 * std::max(a.value_bytes, b.value_bytes) : 0;
  const double row_bytes = static_cast<double>(a.width) * (copied_bytes + 8);
  return own_rows_memory(a, ranks) + own_rows_memory(b, ranks) +
         (rows_a + rows_b) * (row_bytes + kBytesPerRow) + threads * kTileBytesPerThread;
}

double gromov_memory(Shape a, Shape b, int ranks, int threads) {
  const auto doubles = [](Shape shape, std::int64_t width) {
    return Shape{shape.rows, width + 1, sizeof(double)};
  };
  const auto [narrow, wide] = std::minmax(a.width, b.width);
  const std::int64_t rows = std::max(a.rows, b.rows);
  if (grams_suit(static_cast<std::size_t>(rows), static_cast<std::size_t>(narrow))) {
    // Every rank centres all the rows of one dataset at a time, and keeps matrices of rows by rows.
    constexpr double kMatrices = 7;
    return with_simplex(transport_memory)(doubles(a, 0), doubles(b, 0), ranks, threads) +
           own_rows_memory(a, ranks) + own_rows_memory(b, ranks) +
           3 * own_rows_memory({rows, wide, sizeof(double)}, 1) +
           kMatrices * square(static_cast<double>(rows)) * sizeof(double);
  }
  double need =
      with_simplex(transport_memory)(doubles(a, narrow), doubles(b, narrow), ranks, threads) +
      static_cast<double>((wide + 1) * (wide + 3 * narrow + 4)) * sizeof(double);
  for (const Shape shape : {a, b}) {
    need += own_rows_memory(shape, ranks) + 2 * own_rows_memory(doubles(shape, shape.width), ranks);
  }
  return need;
}

double sliced_memory(Shape a, Shape b, int ranks, int threads) {
  constexpr double kWeightBytesPerRow = 48;
  constexpr double kSortBytesPerRow = 56;
  const double rows = rows_per_part(a, 1) + rows_per_part(b, 1);
  // A batch of projections shrinks to an eighth of the memory.
  return 8.0 / 7 *
         (own_rows_memory(a, ranks) + own_rows_memory(b, ranks) + rows * kWeightBytesPerRow +
          threads * (rows * kSortBytesPerRow + kTileBytesPerThread));
}

double gaussian_memory(Shape a, Shape b, int ranks, int threads) {
  const auto need = [&](Shape shape) {
    const auto width = static_cast<double>(shape.width);
    const double factor = std::min(static_cast<double>(shape.rows), width) * width * sizeof(double);
    const double covariances = std::min<double>(threads, rows_per_part(shape, ranks) / width);
    // The factor, its copies for the kernels and their product; and those on their way to a rank.
    const double copies = 3.5 + covariances / 2 + (ranks > 1 ? 2 : 0);
    return own_rows_memory(shape, ranks) + copies * factor;
  };
  return need(a) + need(b);
}

MemoryNeed with_simplex(const MemoryNeed& need) {
  // A node of the tree, and about ten arcs in a vector that doubles.
  constexpr double kBytesPerRow = 400;
  return [need](Shape a, Shape b, int ranks, int threads) {
    return need(a, b, ranks, threads) + kBytesPerRow * (rows_per_part(a, 1) + rows_per_part(b, 1));
  };
}

MemoryNeed with_clustering(const MemoryNeed& need, const DataOptions& options) {
  if (options.a.cluster.index() == 0 && options.b.cluster.index() == 0) return need;
  return [need, options](Shape a, Shape b, int ranks, int threads) {
    const double held = own_rows_memory(a, ranks) + own_rows_memory(b, ranks) + kProcessBytes;
    // One dataset is clustered at a time, and its copies are gone before the measure starts.
    return std::max({need(a, b, ranks, threads),
                     held + clustering_memory(options.a.cluster, a, ranks),
                     held + clustering_memory(options.b.cluster, b, ranks)});
  };
}

}  // namespace otdist::catalog
