#include "core/blas.hpp"

#include <cblas.h>

#include <algorithm>

namespace otdist {
namespace {

template <class Gemm, class Real>
void call(Gemm gemm, const Real* left, const Real* right, std::size_t rows, std::size_t columns,
          std::size_t width, Real* out, std::size_t out_stride) {
  const auto size = [](std::size_t n) { return static_cast<blasint>(n); };
  const auto stride = [](std::size_t n) { return std::max(static_cast<blasint>(n), blasint{1}); };
  gemm(CblasRowMajor, CblasNoTrans, CblasTrans, size(rows), size(columns), size(width), 1, left,
       stride(width), right, stride(width), 0, out, stride(out_stride));
}

}  // namespace

void multiply_transposed(const float* left, const float* right, std::size_t rows,
                         std::size_t columns, std::size_t width, float* out,
                         std::size_t out_stride) {
  call(cblas_sgemm, left, right, rows, columns, width, out, out_stride);
}

void multiply_transposed(const double* left, const double* right, std::size_t rows,
                         std::size_t columns, std::size_t width, double* out,
                         std::size_t out_stride) {
  call(cblas_dgemm, left, right, rows, columns, width, out, out_stride);
}

}  // namespace otdist
