#pragma once

#include <algorithm>
#include <cmath>

#include "solver/vectors.hpp"

namespace otdist {

struct Rounded {
  double cost = 0;     ///< Entropic.
  double penalty = 0;  ///< About the part of it that a smaller marginal error would save.
};

/// Collective. Scales down the lines of `plan` that exceed `targets`, and couples what is then
/// missing independently. A plan's entropic cost follows from its marginals and its potentials.
template <class Plan>
Rounded round_to_marginals(const Plan& plan, const LineValues& potentials, double epsilon,
                           const LineValues& targets, const LineValues& ceilings) {
  const Communicator& comm = plan.comm();
  const auto cuts = [](const Vector& target, const Vector& mass) {
    return tabulate(target.size(),
                    [&](std::size_t k) { return mass[k] > target[k] ? target[k] / mass[k] : 1; });
  };
  const auto lowered = [&](const Vector& side, const Vector& cut) {
    return tabulate(side.size(),
                    [&](std::size_t k) { return side[k] + epsilon * std::log(cut[k]); });
  };
  const Vector row_cuts = cuts(targets.rows, plan.times(Vector(targets.columns.size(), 1)));
  const Vector column_sums = plan.transposed_times(row_cuts);
  const Vector column_cuts = cuts(targets.columns, column_sums);
  const LineValues kept{product(row_cuts, plan.times(column_cuts)),
                        product(column_cuts, column_sums)};
  const LineValues missing{added(targets.rows, -1, kept.rows),
                           added(targets.columns, -1, kept.columns)};
  const double mass = std::clamp(sum(comm, missing.rows), 1e-300, 1.0);
  const double trace = pairing(comm, missing, ceilings) + epsilon * mass * (1 - 2 * std::log(mass));
  return {pairing(comm, kept,
                  {lowered(potentials.rows, row_cuts), lowered(potentials.columns, column_cuts)}) +
              trace,
          trace - pairing(comm, missing, potentials)};
}

}  // namespace otdist
