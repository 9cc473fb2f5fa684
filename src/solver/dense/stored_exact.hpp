#pragma once

#include "solver/dense/stored_costs.hpp"
#include "solver/exact_pricing.hpp"
#include "solver/search.hpp"

namespace otdist {

/// What exact transport needs of a matrix that `StoredCosts` suit.
class StoredPricing final : public Pricing {
 public:
  StoredPricing(const CostMatrix& matrix, const Accuracy& accuracy, Run& run);

  /// The heavy entries of an entropic plan whose rows are down to a few each, and its potentials.
  std::pair<SparsePlan, Guess> warm_up(double scale, IterationBudget& budget) const;

  std::vector<BlockEntry> draw(const Potentials& potentials, double slack) override;
  Vector top_gains(const Potentials& potentials, double slack) override;
  bool refine() override { return false; }

 private:
  StoredCosts costs_;
  std::vector<bool> drawn_;  ///< By entry.
};

}  // namespace otdist
