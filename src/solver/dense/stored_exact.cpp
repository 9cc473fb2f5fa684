#include "solver/dense/stored_exact.hpp"

#include "solver/dense/entropic.hpp"
#include "solver/dense/kernels.hpp"
#include "solver/exact_start.hpp"

namespace otdist {

StoredPricing::StoredPricing(const CostMatrix& matrix, const Accuracy& accuracy, Run& run)
    : costs_(matrix, finest_epsilon(matrix, accuracy.scale), accuracy, /*doubly=*/true, run),
      drawn_(matrix.rows().size() * matrix.columns().size()) {}

std::pair<SparsePlan, Guess> StoredPricing::warm_up(double scale, IterationBudget& budget) const {
  constexpr double kFewPartners = 8;
  const CostMatrix& matrix = costs_.matrix();
  const LineValues weights = matrix.weights();
  const double finest = finest_epsilon(matrix, scale);
  DenseEntropic solver(costs_.values, weights, scale, budget);
  const double few = kFewPartners * std::max(1.0, static_cast<double>(weights.columns.size()) /
                                                      static_cast<double>(weights.rows.size()));
  do {
    solver.cool_towards(finest);
  } while (solver.epsilon() > finest && columns_per_row(solver.plan(), weights.rows) > few);
  const double heaviest =
      std::max(std::ranges::max(weights.rows), std::ranges::max(weights.columns));
  return {solver.plan().listed(matrix, 0.02 / heaviest), {solver.potentials(), solver.epsilon()}};
}

std::vector<BlockEntry> StoredPricing::draw(const Potentials& potentials, double slack) {
  DenseMatrix& costs = costs_.values;
  const Buffer<double> columns = costs.as_row(potentials.columns);
  std::vector<BlockEntry> entries;
  EntryReader reader(costs_.matrix());
  for (std::uint32_t i = 0; i < costs.rows(); ++i) {
    const double enough = slack - potentials.rows[i];
    while (true) {
      const auto [gain, j] =
          kernels::top_gain(costs.row(i), columns.data(), costs.stride(), enough);
      // Only rounding shows a gain in an entry that the simplex has.
      if (!(gain > enough) || drawn_[i * costs.columns() + j]) break;
      const double cost = costs.row(i)[j] = reader.cost(i, j);
      if (!(columns[j] - cost > enough)) continue;
      drawn_[i * costs.columns() + j] = true;
      entries.push_back({i, static_cast<std::uint32_t>(j), cost});
      break;
    }
  }
  return entries;
}

Vector StoredPricing::top_gains(const Potentials& potentials, double /*slack*/) {
  const DenseMatrix& costs = costs_.values;
  const Buffer<double> columns = costs.as_row(potentials.columns);
  return tabulate(costs.rows(), [&](std::size_t i) {
    return potentials.rows[i] +
           kernels::top_gain(costs.row(i), columns.data(), costs.stride(), kInfinity).value;
  });
}

}  // namespace otdist
