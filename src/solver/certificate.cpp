#include "solver/certificate.hpp"

#include <algorithm>

#include "solver/rounding.hpp"

namespace otdist {
namespace {

/// The share of the remainder that leaves every line something to carry on its candidates.
double usable_share(const Sketch& sketch, double width) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Remainder& rest = sketch.remainder;
  const bool slight = rest.total * sketch.epsilon < 0.02 * width && rest.total < 1e-4;
  if (!rest.usable || slight) return 0;
  double share = 1;
  const auto limit = [&](const Vector& weights, const Vector& picked, const Vector& left) {
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const double room = weights[k] - std::clamp(picked[k], 1e-6 * weights[k], weights[k]) / 4;
      if (share * left[k] > room) share = room / left[k];
    }
  };
  limit(matrix.rows().piece.weights, sketch.candidate_masses.rows, rest.masses.rows);
  limit(matrix.columns().piece.weights, sketch.candidate_masses.columns, rest.masses.columns);
  return all_min(matrix.comm(), share);
}

/// Σ mass · exponent over `plan`, once it is scaled to the mass `total`.
double moment_of(const SparsePlan& plan, double total) {
  const auto logs = [](const Vector& weights) {
    return tabulate(weights.size(), [&](std::size_t k) { return std::log(weights[k]); });
  };
  const LineValues weights = plan.matrix().weights();
  const LineValues masses = plan.marginals();
  const double moment = plan.integral([&](std::size_t k) {
    return std::log(plan.masses()[k] + 1e-300);
  }) - pairing(plan.comm(), masses, {logs(weights.rows), logs(weights.columns)});
  return moment * total / std::max(sum(plan.comm(), masses.rows), 1e-300);
}

/// <C, P> at the optimum, from `plan`, which was balanced to `targets` at `potentials`, and the
/// remainder, of which they leave room for `share`. Candidates that balancing left out play no
/// part: weakly linked clusters may have drifted until those hold a few percent too much.
double estimate_linear_cost(const Sketch& sketch, const SparsePlan& plan, const LineValues& targets,
                            const Potentials& potentials, double share) {
  const Communicator& comm = plan.comm();
  const Remainder& rest = sketch.remainder;
  const double of_candidates =
      pairing(comm, targets, potentials) - sketch.epsilon * moment_of(plan, 1 - share * rest.total);
  if (!rest.measured || rest.total <= rest.roundoff) return of_candidates;
  const double of_remainder =
      pairing(comm, rest.masses, sketch.potentials) - sketch.epsilon * rest.moment;
  const double closed = of_candidates + share * of_remainder;
  const double left_out = (1 - share) * rest.total;
  if (left_out > 0.01) return closed;
  // What took the place of the part left out has the same marginals, but larger exponents.
  const double mean_gain =
      (pairing(comm, targets, potentials) - of_candidates) / (1 - share * rest.total);
  return closed + left_out * mean_gain - (1 - share) * sketch.epsilon * rest.moment;
}

}  // namespace

double rounding_allowance(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const double roundoff = sketch.remainder.roundoff;
  // Tiles round the potentials' differences, and each unit of mass that rounded marginals misplace
  // costs about as much. Their common part is rounded only in float64.
  const auto of_side = [&](const Vector& weights, const Vector& potentials) {
    const double mean = dot(matrix.comm(), weights, potentials);
    return sum_over(matrix.comm(), weights.size(), [&](std::size_t k) {
      return weights[k] * (roundoff / 4 * std::abs(potentials[k] - mean) +
                           256 * kRoundoff<double> * std::abs(potentials[k]));
    });
  };
  return 2 * roundoff * sketch.epsilon +
         of_side(matrix.rows().piece.weights, sketch.potentials.rows) +
         of_side(matrix.columns().piece.weights, sketch.potentials.columns);
}

double dual_bound(const Sketch& sketch) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Vector& weights = matrix.rows().piece.weights;
  // The costs may have been refined since the sweep, which can also move rows.
  Potentials potentials = sketch.potentials;
  const Vector picked = sketch.candidates.weigh(potentials, sketch.epsilon, Counting::itself)
                            .times(Vector(potentials.columns.size(), 1));
  const double excess = sum_over(matrix.comm(), weights.size(), [&](std::size_t i) {
    const double moved = (potentials.rows[i] - sketch.potentials.rows[i]) / sketch.epsilon;
    const double rest = std::log(sketch.remainder.ceilings.rows[i] + 1e-300) + moved;
    const double own = std::log(picked[i] + 1e-300);
    const double both = std::max(rest, own) + std::log1p(std::exp(-std::abs(rest - own)));
    return weights[i] * (both - std::log(weights[i]));
  });
  return pairing(matrix.comm(), matrix.weights(), potentials) - sketch.epsilon * excess -
         rounding_allowance(sketch);
}

double dual_bound(const Sketch& sketch, Potentials potentials) {
  if (!sketch.remainder.measured) return -kInfinity;
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Communicator& comm = matrix.comm();
  const double picked = sketch.candidates.weigh(potentials, sketch.epsilon, Counting::itself)
                            .integral([](std::size_t) { return 1; });
  // Cauchy-Schwarz bounds the remainder's new mass by its old marginals.
  const auto log_moment = [&](const Vector& masses, const Vector& now, const Vector& then) {
    const Vector logs = tabulate(masses.size(), [&](std::size_t k) {
      // A ceiling of 0 may have underflowed, and a long move can bring its entries back.
      return std::log(masses[k] + 1e-290) + 2 * (now[k] - then[k]) / sketch.epsilon;
    });
    const double top = all_max(comm, logs.empty() ? -1e300 : std::ranges::max(logs));
    return top + std::log(sum_over(comm, logs.size(),
                                   [&](std::size_t k) { return std::exp(logs[k] - top); }));
  };
  const LineValues& ceilings = sketch.remainder.ceilings;
  const double rest =
      std::exp((log_moment(ceilings.rows, potentials.rows, sketch.potentials.rows) +
                log_moment(ceilings.columns, potentials.columns, sketch.potentials.columns)) /
               2);
  return pairing(comm, matrix.weights(), potentials) -
         sketch.epsilon * std::log(picked + rest + 1e-300) - rounding_allowance(sketch);
}

double closing_loss(const Sketch& sketch, double gain, double width) {
  const double share = usable_share(sketch, width);
  const double rest = std::min(sketch.remainder.share, 0.9999);
  const double kept = share * rest;
  const double by_dropping =
      kept * std::log(std::max(share, 1e-300)) + (1 - kept) * std::log((1 - kept) / (1 - rest));
  // The smaller the candidates' part of the plan, the harder they are bent to close it.
  const double by_bending = std::clamp(gain, 0.0, sketch.epsilon) * kept / (1 - kept);
  return sketch.epsilon * by_dropping + by_bending + kept * sketch.remainder.doubt;
}

ClosedPlan close_plan(const Sketch& sketch, Potentials potentials, double largest_error,
                      double depth, double width, IterationBudget& budget) {
  const Candidates& candidates = sketch.candidates;
  const CostMatrix& matrix = candidates.matrix();
  const Communicator& comm = matrix.comm();
  const Remainder& rest = sketch.remainder;
  const double share = usable_share(sketch, width);
  const LineValues weights = matrix.weights();
  const LineValues targets{added(weights.rows, -share, rest.masses.rows),
                           added(weights.columns, -share, rest.masses.columns)};
  const LineValues ceilings = matrix.ceilings();
  BalanceGoal goal{sketch.epsilon, Counting::itself_unbiased, largest_error, depth};

  const double allowed_penalty = 0.2 * width;
  const double penalty_per_error = (pairing(comm, weights, ceilings) -
                                    pairing(comm, weights, potentials) + 40 * sketch.epsilon) /
                                   2;
  goal.error = std::min(goal.error, 0.8 * allowed_penalty / std::abs(penalty_per_error));
  std::optional<Balanced> balanced;
  Rounded rounded;
  for (int attempt = 0; attempt < 3; ++attempt) {
    balanced.reset();
    balanced = balance(candidates, targets, goal, potentials, budget);
    rounded = round_to_marginals(balanced->plan, potentials, sketch.epsilon, targets, ceilings);
    if (rounded.penalty <= allowed_penalty || balanced->error > goal.error) break;
    goal.error = balanced->error * allowed_penalty / rounded.penalty / 2;
  }

  Potentials weighed_at = potentials;
  const SparsePlan all = candidates.weigh(weighed_at, sketch.epsilon, goal.counting);
  const double mass = share * rest.total;
  const double per_mass =
      (1 - mass) / std::max(all.integral([](std::size_t) { return 1; }), 1e-300);
  // The plan's cost so far holds half of its candidates' doubt.
  const double half_doubt =
      per_mass * all.integral([&](std::size_t k) { return candidates.doubt(k); }) / 2;
  double cost = rounded.cost + rounding_allowance(sketch);
  if (share > 0) {
    cost += share * pairing(comm, rest.masses, sketch.potentials) +
            sketch.epsilon * mass * std::log(share);
  }
  const double linear_cost =
      estimate_linear_cost(sketch, balanced->plan, targets, potentials, share);
  return {.candidates = std::move(balanced->plan),
          .potentials = std::move(potentials),
          .remainder_mass = mass,
          .marginal_error = balanced->error,
          .needed_error = goal.error,
          .upper_bound = cost + half_doubt + mass * rest.doubt +
                         matrix.label_table().doubt(std::max(cost, 0.0)),
          .linear_cost = std::max(linear_cost + mass * rest.doubt / 2, 0.0)};
}

}  // namespace otdist
