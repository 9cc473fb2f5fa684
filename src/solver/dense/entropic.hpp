#pragma once

#include "core/interval.hpp"
#include "solver/dense/plan.hpp"
#include "solver/scaling.hpp"

namespace otdist {

/// Entropic transport on a whole matrix and one thread, by way of ever smaller ε.
class DenseEntropic {
 public:
  /// `costs` must outlive the solver, and may be refined between calls. `scale` is about their
  /// spread.
  DenseEntropic(const DenseMatrix& costs, LineValues weights, double scale,
                IterationBudget& budget);

  void note_refined_costs() { weighed_ = false; }

  /// Lowers ε by one stage, not below `epsilon`, and balances roughly there.
  void cool_towards(double epsilon);
  /// Balances at the present ε, and returns the marginal error (L1) that is left.
  double balance(double error);
  /// Goes straight to `epsilon` if equal potentials are nearly right there, as they are for a set
  /// against itself, and returns whether they were.
  bool try_cold_start(double epsilon);
  /// Cools all the way.
  void cool_to(double epsilon);

  /// Balances until the bounds on the entropic cost are `width` apart, or stop narrowing. They
  /// always hold. No cost exceeds its row's ceiling plus its column's.
  Interval certify(double width, double marginal_error, const LineValues& ceilings);

  /// Infinite before the first stage.
  [[nodiscard]] double epsilon() const { return epsilon_; }
  [[nodiscard]] double marginal_error() const { return error_; }
  /// The plan's rows have their weights.
  [[nodiscard]] const DensePlan& plan();
  [[nodiscard]] const LineValues& potentials();
  /// The dual value.
  [[nodiscard]] double cost() { return pairing({}, weights_, potentials()); }

 private:
  void weigh();

  const DenseMatrix& costs_;
  LineValues weights_;
  double scale_;
  IterationBudget& budget_;
  DensePlan plan_;
  LineValues potentials_;
  double epsilon_ = kInfinity;
  double error_ = kInfinity;
  bool weighed_ = false;  ///< Whether the plan and the rows' potentials match the columns'.
};

/// Bounds on the entropic cost of a tiny matrix, about `tolerance` of that cost apart. `costs` is
/// row-major and not negative.
Interval solve_dense_entropic(std::span<const double> row_weights,
                              std::span<const double> column_weights, std::span<const double> costs,
                              double epsilon, double tolerance);

}  // namespace otdist
