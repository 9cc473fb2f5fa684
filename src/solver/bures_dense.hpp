#pragma once

#include "core/interval.hpp"
#include "data/class_factors.hpp"
#include "solver/bures_kernels.hpp"

// The slower ways to the Bures distance, on whole matrices.
namespace otdist {

/// Bounds the sum of the singular values of `matrix`, which has `columns` columns and no more rows,
/// to within about `accuracy`. The Newton-Schulz iteration finds its polar factor by products
/// alone.
Interval newton_schulz_sum(kernels::PaddedRows<double> matrix, std::size_t columns,
                           double accuracy);

/// |F − Q·F'|² at the best rotation Q, which is the squared Bures distance. Unlike the difference
/// of traces it stays accurate however small it is. `first` has no more rows than `second`.
double procrustes_residual(const Factor& first, const Factor& second);

}  // namespace otdist
