// Vector kernels on a `DenseMatrix`. Values by column are as from `DenseMatrix::as_row`.
#pragma once

#include <cstddef>

#include "solver/dense/matrix.hpp"

namespace otdist::kernels {

/// One pass over a matrix M, which does without the parts that are null:
/// by_row = row_factors ∘ (M · column_factors), and by_column += Mᵀ · by_row.
struct DensePass {
  const double* row_factors = nullptr;
  const double* column_factors = nullptr;
  double* by_row = nullptr;
  double* by_column = nullptr;
  bool squared = false;  ///< Whether `by_column` takes the squares of M's entries.
};

void multiply_dense(const DenseMatrix& matrix, const DensePass& pass);

struct Gain {
  double value = 0;
  std::size_t column = 0;
};

/// The largest potential − cost among `count` columns, and if it exceeds `enough`, its column.
Gain top_gain(const double* costs, const double* potentials, std::size_t count, double enough);

/// Exponents count as no less than this, so that no column loses all its mass.
inline constexpr double kLowestDenseExponent = -300;

/// Shares `mass` among the columns in proportion to exp((potential − cost) / ε), and returns the
/// soft maximum ε · log Σ of those.
double share_softly(const double* costs, const double* potentials, double epsilon, double mass,
                    double* shares, std::size_t count);

}  // namespace otdist::kernels
