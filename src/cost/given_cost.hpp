#pragma once

#include <cstddef>
#include <vector>

#include "core/buffer.hpp"
#include "cost/block.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// The caller's feature cost on this rank's block. The solvers read single entries, which such a
/// function cannot give cheaply, so it is asked once for everything.
class GivenCost {
 public:
  /// Collective. Refuses costs that are negative by more than rounding beside `typical` explains.
  GivenCost(const Communicator& comm, const FeatureCost& cost, double typical, const Block& rows,
            const Block& columns);

  /// For each point of a side. A row's plus a column's is their place in `values`.
  [[nodiscard]] std::vector<std::size_t> offsets(const Block& block, bool of_rows) const;
  [[nodiscard]] const double* values() const { return values_.data(); }
  /// Over all ranks.
  [[nodiscard]] double largest() const { return largest_; }

 private:
  Buffer<double> values_;
  /// By sample row, so that they also serve the block's coarser versions.
  std::vector<std::size_t> row_offsets_;
  std::vector<std::size_t> column_offsets_;
  double largest_ = 0;
};

/// Collective. The mean of `cost` under the independent coupling.
double mean_cost(const Communicator& comm, const FeatureCost& cost, const Sample& a,
                 const Sample& b);

}  // namespace otdist
