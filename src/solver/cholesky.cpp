#include "solver/cholesky.hpp"

#include <cblas.h>

#include "core/dense.hpp"

namespace otdist {

bool factor_in_place(Vector& matrix, std::size_t order) {
  const auto side = static_cast<lapack_int>(order);
  return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', side, matrix.data(), side) == 0;
}

Vector solve_factored(const Vector& factor, Vector values) {
  const auto order = static_cast<blasint>(values.size());
  for (const CBLAS_TRANSPOSE how : {CblasNoTrans, CblasTrans}) {
    cblas_dtrsv(CblasColMajor, CblasLower, how, CblasNonUnit, order, factor.data(), order,
                values.data(), 1);
  }
  return values;
}

}  // namespace otdist
