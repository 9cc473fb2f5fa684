#pragma once

#include "solver/dense/matrix.hpp"
#include "solver/sparse_plan.hpp"

namespace otdist {

/// A whole plan on one thread, with the products of a `SparsePlan`.
class DensePlan {
 public:
  DensePlan(std::size_t rows, std::size_t columns) : masses_(rows, columns, 0) {}

  /// Becomes the entropic plan of `potentials.columns` whose rows have their weights, and sets
  /// `potentials.rows` to match.
  void weigh(const DenseMatrix& costs, const LineValues& weights, double epsilon,
             LineValues& potentials);

  [[nodiscard]] const Communicator& comm() const { return alone_; }
  [[nodiscard]] const DenseMatrix& masses() const { return masses_; }

  [[nodiscard]] Vector times(const Vector& by_column) const;
  [[nodiscard]] Vector transposed_times(const Vector& by_row) const;
  [[nodiscard]] Vector gram_times(const Vector& by_row, const Vector& by_column) const;
  [[nodiscard]] Vector gram_diagonal(const Vector& by_row) const;

  /// The entries with more than `share` of their mass in the independent coupling of `matrix`.
  [[nodiscard]] SparsePlan listed(const CostMatrix& matrix, double share) const;

 private:
  Communicator alone_;
  DenseMatrix masses_;
};

/// Mᵀ · `by_row`.
Vector weighted_rows(const DenseMatrix& matrix, const Vector& by_row);

}  // namespace otdist
