#pragma once

#include <array>
#include <memory>

#include "cost/block.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// The mean of the kernel over the pairs within A, within B, and between them.
struct KernelMeans {
  double aa = 0;
  double bb = 0;
  double ab = 0;

  [[nodiscard]] double squared_discrepancy() const { return aa + bb - 2 * ab; }
};

/// Sums of exp(−|x − x'|² / scale) over two clouds, from products in one format. Every method is
/// collective.
///
/// In int16 every point is rounded once, about one centre, and all sums are those of the rounded
/// points. Their errors then cancel in the discrepancy as far as the sums themselves do.
class KernelSums {
 public:
  KernelSums(const Communicator& comm, std::array<Cloud, 2> clouds, double scale, Format format);

  /// False if some point lies too far out for the format.
  [[nodiscard]] bool places_every_point() const;

  /// Side 0 is A, and 1 is B.
  [[nodiscard]] double mean(std::size_t row_side, std::size_t column_side, Run& run) const;

  /// How far the squared discrepancy may be off.
  [[nodiscard]] double error(const KernelMeans& means) const;

 private:
  template <class Product, class Real>
  [[nodiscard]] double sum(Block& rows, Block& columns, bool symmetric, Run& run) const;
  /// For each point, its part of a pair's exponent.
  [[nodiscard]] std::vector<double> terms(Block& block, const Block& other) const;
  [[nodiscard]] double error_of_moving_points(double squared_discrepancy) const;

  Communicator comm_;
  double scale_;
  Format format_;
  std::array<std::shared_ptr<Block>, 2> rows_;
  std::array<std::shared_ptr<Block>, 2> columns_;
};

}  // namespace otdist
