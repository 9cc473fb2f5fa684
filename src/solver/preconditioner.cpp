#include "solver/preconditioner.hpp"

#include <cblas.h>

#include "solver/cholesky.hpp"
#include "solver/scaling.hpp"

namespace otdist {

void Preconditioner<SparsePlan>::strengthen(const SparsePlan& plan, const NewtonSystem& system,
                                            int /*iterations*/) {
  if (!aggregation_ || range_of(plan.comm(), added(system.column_logs, -1, logs_)) >= 3) {
    aggregation_.emplace(plan, LineValues{system.row_factors, system.column_factors});
    logs_ = system.column_logs;
  }
  aggregation_->set_diagonal(system.diagonal, system.damping);
}

Vector Preconditioner<SparsePlan>::apply(const Vector& residual, const Vector& diagonal) const {
  const Vector singly = quotient(residual, diagonal);
  return aggregation_ ? added(singly, 1, aggregation_->correction(residual)) : singly;
}

void Preconditioner<DensePlan>::strengthen(const DensePlan& plan, const NewtonSystem& system,
                                           int iterations) {
  constexpr int kFewIterations = 8;
  // Products of smaller entries would be slow subnormal numbers.
  constexpr double kNegligible = 1e-20;
  if (!factor_.empty() && iterations <= kFewIterations) return;
  const DenseMatrix& masses = plan.masses();
  const std::size_t size = masses.columns();
  Buffer<double> root(masses.rows() * size);
  for (std::size_t i = 0; i < masses.rows(); ++i) {
    const double weight = std::sqrt(system.row_weights[i]);
    for (std::size_t j = 0; j < size; ++j) {
      const double value = weight * masses.row(i)[j] * system.column_factors[j];
      root[i * size + j] = value > kNegligible ? value : 0;
    }
  }
  factor_.resize(size * size);
  const auto order = static_cast<blasint>(size);
  const std::size_t threads = thread_count();
  set_thread_count(1);  // At this size they cost more than they save.
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, order, static_cast<blasint>(masses.rows()),
              -1, root.data(), order, 0, factor_.data(), order);
  for (std::size_t j = 0; j < size; ++j) factor_[j * size + j] = system.diagonal[j];
  if (!factor_in_place(factor_, size)) factor_.clear();
  set_thread_count(threads);
}

Vector Preconditioner<DensePlan>::apply(const Vector& residual, const Vector& diagonal) const {
  return factor_.empty() ? quotient(residual, diagonal) : solve_factored(factor_, residual);
}

}  // namespace otdist
