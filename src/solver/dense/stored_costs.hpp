#pragma once

#include "cost/sweeper.hpp"
#include "solver/dense/matrix.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// Lower bounds on all the costs of a small matrix, from one sweep.
class StoredCosts {
 public:
  /// Whether `matrix` is so small that storing it is quicker than choosing among its entries.
  static bool suit(const CostMatrix& matrix, const Accuracy& accuracy);

  /// The format is the quickest that can steer at `epsilon`. Tiles allow for the usual rounding
  /// error, and `doubly` for as much again.
  StoredCosts(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy, bool doubly,
              Run& run);

  [[nodiscard]] const CostMatrix& matrix() const { return sweeper_.matrix(); }
  [[nodiscard]] Format format() const { return sweeper_.features().format(); }
  /// As from `CostMatrix::ceilings`.
  [[nodiscard]] const LineValues& ceilings() const { return ceilings_; }

  /// How far above the value that the sweep stored an entry's cost may lie.
  [[nodiscard]] double doubt(std::size_t row, std::size_t column, EntryReader& reader) const;

  DenseMatrix values;

 private:
  Sweeper sweeper_;
  LineValues ceilings_;
  LineValues slack_;  ///< By which each line's entries were lowered.
};

}  // namespace otdist
