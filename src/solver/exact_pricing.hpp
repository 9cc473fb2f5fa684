#pragma once

#include <memory>
#include <vector>

#include "cost/sweeper.hpp"
#include "solver/exact_basis.hpp"

// The *gain* of an entry is f_i + g_j − C_ij. A plan is optimal once no entry has any.
namespace otdist {

/// Where the simplex's new entries and the lower bound come from. Every method is collective.
class Pricing {
 public:
  Pricing() = default;
  Pricing(const Pricing&) = delete;
  Pricing& operator=(const Pricing&) = delete;
  virtual ~Pricing() = default;

  /// A few entries per row that gain more than `slack` at `potentials`, or none on any rank if it
  /// knows of none.
  virtual std::vector<BlockEntry> draw(const Potentials& potentials, double slack) = 0;
  /// For this rank's piece of the rows: no entry of the row gains more. Gains up to `slack` need no
  /// closer look.
  virtual Vector top_gains(const Potentials& potentials, double slack) = 0;
  /// Moves to finer numbers, and returns whether there were any.
  virtual bool refine() = 0;
};

/// Draws from a reserve of each line's best entries, at first the `candidates`, which each sweep
/// for the top gains renews. Entries that lose more than `reach` are not kept. `scale` is a typical
/// cost.
std::unique_ptr<Pricing> pricing_by_sweeps(Sweeper& sweeper, const Candidates& candidates,
                                           double scale, double reach, Run& run);

}  // namespace otdist
