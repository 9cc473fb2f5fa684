#pragma once

#include <vector>

#include "solver/exact_basis.hpp"

namespace otdist {

/// Entries of this rank's block that may come to have a gain, with lower bounds on their costs.
/// They are far cheaper to price than the whole matrix.
class Reserve {
 public:
  Reserve() = default;
  explicit Reserve(const Candidates& candidates);
  Reserve(Pattern pattern, Buffer<double> costs)
      : pattern_(std::move(pattern)), costs_(std::move(costs)) {}

  /// Collective. Hands over a few entries per row that gain more than `slack` at `potentials`, or
  /// none on any rank if there are none.
  std::vector<BlockEntry> draw(const CostMatrix& matrix, const Potentials& potentials, double slack,
                               Run& run);

 private:
  /// The places of each row's best entries by their lower bounds, and the entries themselves.
  [[nodiscard]] std::pair<std::vector<std::size_t>, std::vector<BlockEntry>> promising(
      const Potentials& sides, double slack) const;

  Pattern pattern_;
  Buffer<double> costs_;
};

}  // namespace otdist
