// Preconditioners for Newton's system. They divide by its diagonal until that proves slow, since
// anything better costs tens of products with the plan. Every method is collective.
#pragma once

#include <optional>

#include "solver/aggregation.hpp"
#include "solver/dense/plan.hpp"

namespace otdist {

/// For a plan P whose lines are scaled, with Q holding the columns' factors: off its diagonal the
/// system is −Q · Pᵀ · diag(`row_weights`) · P · Q.
struct NewtonSystem {
  const Vector& row_factors;
  const Vector& column_factors;
  const Vector& column_logs;
  const Vector& row_weights;
  const Vector& diagonal;
  const Vector& damping;  ///< The part of the diagonal beyond the Laplacian.
};

template <class Plan>
class Preconditioner;

template <>
class Preconditioner<SparsePlan> {
 public:
  /// Follows the system, after the last one took `iterations`.
  void strengthen(const SparsePlan& plan, const NewtonSystem& system, int iterations);
  [[nodiscard]] Vector apply(const Vector& residual, const Vector& diagonal) const;
  /// The most iterations that one system is worth.
  [[nodiscard]] int patience() const { return aggregation_ ? 100 : 25; }

 private:
  std::optional<Aggregation> aggregation_;
  Vector logs_;  ///< At which it was made.
};

template <>
class Preconditioner<DensePlan> {
 public:
  void strengthen(const DensePlan& plan, const NewtonSystem& system, int iterations);
  [[nodiscard]] Vector apply(const Vector& residual, const Vector& diagonal) const;
  [[nodiscard]] static int patience() { return 20; }

 private:
  Vector factor_;  ///< Cholesky's, of this system or of an earlier one.
};

}  // namespace otdist
