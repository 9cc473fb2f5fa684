#pragma once

// Eigen and LAPACKE, for the few .cpp files that need them: both are slow to compile.

#include <complex>
#include <cstddef>
#include <stdexcept>
#include <string>

// LAPACKE's default is C's complex type, whose header defines the macro `I`.
#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming)
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)
#include <lapacke.h>

#include <Eigen/Core>

namespace otdist {

inline Eigen::Index as_index(std::size_t size) { return static_cast<Eigen::Index>(size); }
inline lapack_int as_lapack(Eigen::Index size) { return static_cast<lapack_int>(size); }

inline void check_lapack(lapack_int status) {
  if (status != 0) throw std::runtime_error("LAPACK failed with status " + std::to_string(status));
}

}  // namespace otdist
