#pragma once

#include <vector>

#include "cost/sweeper.hpp"
#include "solver/exact_basis.hpp"

// The *gain* of an entry is f_i + g_j − C_ij. A plan is optimal once no entry has any.
namespace otdist {

/// Collective. Fills in the entries' costs, in float64, after solving their label pairs.
void read_costs(const CostMatrix& matrix, std::vector<BlockEntry>& entries, Run& run);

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

struct PricingGoal {
  double scale = 0;  ///< A typical cost.
  double slack = 0;  ///< Gains up to this need no closer look.
  double reach = 0;  ///< Entries that lose more than this are not worth keeping.
};

struct Prices {
  /// For this rank's piece of the rows: no entry of the row gains more.
  Vector top_gains;
  /// Each row's and each column's best entries.
  Reserve reserve;
  /// Whether the tiles' format left so many entries in doubt that `top_gains` is loose.
  bool blurred = false;
};

/// Collective. One sweep, which answers for every entry and every label pair.
Prices price_entries(Sweeper& sweeper, const Potentials& potentials, const PricingGoal& goal,
                     Run& run);

}  // namespace otdist
