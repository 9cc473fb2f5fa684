#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.hpp"
#include "core/function_ref.hpp"
#include "cost/cost_matrix.hpp"
#include "solver/vectors.hpp"

namespace otdist {

/// Some entries of this rank's block, by row.
struct Pattern {
  std::vector<std::size_t> starts;  ///< One per row, and the end.
  Buffer<std::uint32_t> columns;

  [[nodiscard]] std::size_t size() const { return columns.size(); }
  [[nodiscard]] Range row(std::size_t row) const { return {starts[row], starts[row + 1]}; }

  /// `parallel_ranges` over the rows, cut so that the parts have about as many entries each.
  /// Parts that keep `part_size` numbers of their own are made large enough to outweigh that.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::size_t share_rows(FunctionRef<void(Range, std::size_t)> body,
                         std::size_t part_size = 0) const;
};

/// Masses on a pattern. Where the matrix is symmetric, the plan is this plus its transpose.
/// Vectors are pieces, and every product is collective.
class SparsePlan {
 public:
  SparsePlan(CostMatrix matrix, std::shared_ptr<const Pattern> pattern, Buffer<double> masses)
      : matrix_(std::move(matrix)), pattern_(std::move(pattern)), masses_(std::move(masses)) {}

  [[nodiscard]] const CostMatrix& matrix() const { return matrix_; }
  [[nodiscard]] const Communicator& comm() const { return matrix_.comm(); }
  [[nodiscard]] const Pattern& pattern() const { return *pattern_; }
  [[nodiscard]] const Buffer<double>& masses() const { return masses_; }

  [[nodiscard]] Vector times(const Vector& by_column) const;
  [[nodiscard]] Vector transposed_times(const Vector& by_row) const;
  [[nodiscard]] LineValues marginals() const;
  /// Pᵀ · diag(`by_row`) · P · `by_column`. Not for a symmetric matrix.
  [[nodiscard]] Vector gram_times(const Vector& by_row, const Vector& by_column) const;
  /// The diagonal of that matrix.
  [[nodiscard]] Vector gram_diagonal(const Vector& by_row) const;

  /// Collective. Σ mass · `value(entry)` over the whole plan.
  template <class Value>
  [[nodiscard]] double integral(Value value) const {
    return (matrix_.symmetric() ? 2 : 1) *
           sum_over(matrix_.comm(), masses_.size(),
                    [&](std::size_t entry) { return masses_[entry] * value(entry); });
  }

  /// Collective. Scales the lines by `factors`, and drops the entries that, times their row's
  /// factor, are within the `limits` of both their lines. Drops none, and returns false, if more
  /// than the share `most_kept` would stay.
  bool prune(const LineValues& limits, const LineValues& factors, double most_kept = 1);
  /// Collective.
  void scale(const LineValues& factors);

 private:
  /// Calls `visit(row, entries, sums)` for every row, and adds up what it put in the column sums.
  template <class Visit>
  Vector scatter(Visit visit) const;
  [[nodiscard]] double row_times(Range entries, const double* by_column) const;
  void add_row(Range entries, double factor, double* sums) const;
  /// On the sides of the block: P · `columns` and Pᵀ · `rows`.
  [[nodiscard]] LineValues both_products(const LineValues& sides) const;

  CostMatrix matrix_;
  std::shared_ptr<const Pattern> pattern_;
  Buffer<double> masses_;
};

}  // namespace otdist
