#pragma once

#include "solver/vectors.hpp"

namespace otdist {

/// Replaces the lower triangle of a small column-major matrix by its Cholesky factor. Returns
/// whether the matrix was positive definite.
bool factor_in_place(Vector& matrix, std::size_t order);

/// Solves the system that `factor` came from.
Vector solve_factored(const Vector& factor, Vector values);

}  // namespace otdist
