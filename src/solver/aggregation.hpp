#pragma once

#include <cstdint>
#include <vector>

#include "solver/sparse_plan.hpp"

namespace otdist {

/// A multilevel preconditioner for the graph Laplacian that a plan makes on its columns. Columns
/// are merged with their strongest neighbours again and again, so each weakly linked cluster is one
/// aggregate at some level and moves as one. The coarsest graph is solved exactly, which takes care
/// of long waves. Every method is collective, and vectors are pieces.
class Aggregation {
 public:
  /// For `plan` with its lines multiplied by `factors`.
  Aggregation(const SparsePlan& plan, const LineValues& factors);

  /// `diagonal` is that of the whole system, and `damping` the part of it beyond the Laplacian.
  void set_diagonal(const Vector& diagonal, const Vector& damping);

  /// What to add to residual / diagonal.
  [[nodiscard]] Vector correction(const Vector& residual) const;

 private:
  struct Level {
    std::vector<std::uint32_t> parents;  ///< Of the level before, or of this rank's columns.
    Vector cuts;                         ///< The mass that leaves each aggregate.
    Vector gains;                        ///< From residual to correction.
  };

  /// The sums of `values` over the aggregates of each level.
  [[nodiscard]] std::vector<Vector> restrict(const Vector& values) const;

  Communicator comm_;
  std::vector<Level> levels_;
  Vector coarsest_;  ///< Its Laplacian, dense. Empty where it is too large for that.
  Vector factor_;    ///< The Cholesky factor of that, damped.
};

}  // namespace otdist
