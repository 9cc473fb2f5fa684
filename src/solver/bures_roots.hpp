#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffer.hpp"
#include "core/interval.hpp"
#include "solver/bures_kernels.hpp"

namespace otdist {

/// `coarse` is good to about 1e-8, which is all that a float32 product deserves.
enum class RootRule : std::uint8_t { coarse, fine };

/// Sums the singular values of a batch of matrices M, as the trace of the root of M·Mᵀ. That needs
/// no single eigenvalue: only a tridiagonal form, and a quadrature over its resolvent.
class SingularValueSums {
 public:
  /// Matrices with more rows are faster one at a time than side by side in the vector lanes.
  static constexpr std::size_t kMostRowsInLanes = 64;
  /// From here on the matrix leaves the caches, and LAPACK's blocked, threaded reduction wins.
  static constexpr std::size_t kFewestRowsForLapack = 2200;

  /// Empties the batch, and makes room for matrices of up to `rows` rows.
  void reset(std::size_t rows);
  void add(kernels::PaddedRows<double> matrix);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool full() const { return size_ == (in_lanes_ ? kernels::kLanes : 1); }

  /// Bounds for the matrices in the order they were added. Empties the batch.
  std::array<Interval, kernels::kLanes> finish(RootRule rule);

 private:
  void tridiagonalise(std::size_t order, kernels::Tridiagonals out);

  bool in_lanes_ = true;
  std::size_t stride_ = 0;
  std::size_t size_ = 0;
  std::size_t most_columns_ = 0;
  kernels::PerLane orders_{};
  Buffer<double> grams_;
  Buffer<double> work_;
  Buffer<double> tridiagonals_;
};

}  // namespace otdist
