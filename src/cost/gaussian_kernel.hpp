#pragma once

#include <cstddef>

namespace otdist::kernels {

/// Inner products, and what makes exponents of them. The columns' numbers go on to a multiple of
/// `kTileStep`, with weights of 0.
template <class Product, class Real>
struct GaussianTile {
  const Product* products;
  std::size_t stride;
  std::size_t rows;
  std::size_t columns;
  Real scale;
  const double* row_terms;
  const double* row_weights;
  const Real* column_terms;
  const Real* column_weights;
};

/// Σ row weight · column weight · exp(row term + column term + scale · product), for exponents that
/// only rounding lifts above 0.
template <class Product, class Real>
double gaussian_sum(const GaussianTile<Product, Real>& tile);

}  // namespace otdist::kernels
