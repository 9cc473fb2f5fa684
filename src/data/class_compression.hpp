#pragma once

#include <cstddef>

#include "data/class_store.hpp"

namespace otdist {

/// A matrix F with at most as many rows as columns, such that FᵀF is nearly a given covariance.
struct CompressedRows {
  Buffer<double> values;  ///< Row-major.
  /// Bounds the Bures distance, not squared, between the two.
  double slack = 0;
};

/// Factors Σ weight · (row − centre)(row − centre)ᵀ over `range`, on all threads. A pivoted
/// Cholesky factor serves if its slack is at most `relative_slack` times its norm. It loses half
/// the digits in directions of no variance, and the slower QR factor then takes its place.
CompressedRows compress_rows(const ClassRows& source, Range range, const double* centre,
                             double relative_slack);

}  // namespace otdist
