#pragma once

#include <cstddef>

#include "data/class_store.hpp"

namespace otdist {

/// Describes a matrix F with at most as many rows as columns, such that FᵀF is nearly a covariance.
struct Compressed {
  std::size_t rank = 0;  ///< The rows of F.
  double slack = 0;      ///< Bounds the Bures distance, not squared, between the two.
};

/// Factors Σ weight · (row − centre)(row − centre)ᵀ over `range`, on all threads, and writes the
/// rows of F to `out`. A pivoted Cholesky factor serves if its slack is at most `relative_slack`
/// times its norm. It loses half the digits in directions of no variance, and the slower QR factor
/// then takes its place.
Compressed compress_rows(const ClassRows& source, Range range, const double* centre,
                         double relative_slack, double* out);

}  // namespace otdist
