#include "solver/sketch.hpp"

#include <algorithm>

#include "cost/tile_kernels.hpp"

namespace otdist {
namespace {

/// What the sampler leaves once its lists are freed. All on the sides of the block.
struct Sums {
  LineValues masses;
  LineValues thresholds;
  double moment = 0;
};

Vector thresholds_of(const PickLists& lists, std::size_t lines) {
  return tabulate(lines, [&](std::size_t line) { return lists.threshold(line); });
}

/// No entry that a line left has a larger share of it than its threshold.
Vector threshold_ceilings(const Block& block, const Block& other, const Vector& thresholds,
                          const Vector& shifts) {
  return tabulate(block.size(), [&](std::size_t k) {
    if (other.size() == 0) return 0.0;
    const double log_share = thresholds[k] + 1e-6 * std::abs(thresholds[k]) - shifts[k];
    return block.weights[k] * static_cast<double>(other.size()) * std::exp(log_share);
  });
}

/// Fills in the remainder's masses and ceilings: the sweep's sums less the candidates' part.
void subtract_candidates(Sketch& sketch, const Sums& sums, const Vector& shifts,
                         double unsummed_share, double hidden_share) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  Remainder& rest = sketch.remainder;
  const LineValues totals = matrix.collect(sums.masses);
  rest.ceilings =
      matrix.collect({threshold_ceilings(matrix.rows(), matrix.columns(), sums.thresholds.rows,
                                         matrix.rows().axis.spread(shifts)),
                      threshold_ceilings(matrix.columns(), matrix.rows(), sums.thresholds.columns,
                                         Vector(matrix.columns().size()))});
  const auto subtract = [&](const Vector& weights, const Vector& total, const Vector& picked,
                            const Vector& shift, Vector& ceilings) {
    Vector masses(weights.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (shift[k] == 0) {
        const double left = std::max(total[k] - picked[k], 0.0);
        masses[k] = std::min(left, ceilings[k]);
        ceilings[k] =
            std::min(left + rest.roundoff * total[k] + unsummed_share * weights[k], ceilings[k]);
      }
      if (hidden_share > 0) ceilings[k] += hidden_share * weights[k] * std::exp(-shift[k]);
    }
    return masses;
  };
  rest.masses = {
      subtract(matrix.rows().piece.weights, totals.rows, sketch.candidate_masses.rows, shifts,
               rest.ceilings.rows),
      subtract(matrix.columns().piece.weights, totals.columns, sketch.candidate_masses.columns,
               Vector(totals.columns.size()), rest.ceilings.columns)};
}

/// Sweeps skip the diagonal of a symmetric matrix, which the candidates have.
void add_diagonal(const Sketch& sketch, LineValues& masses) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Block& rows = matrix.rows();
  const double sharers = rows.axis.comm().size();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    masses.rows[i] +=
        std::exp(2 * (sketch.swept.rows[i] / sketch.epsilon + rows.log_weights[i])) / sharers;
  }
}

/// The remainder's moment and doubt, and the sampling errors.
void compare_with_sample(Sketch& sketch, const SparsePlan& plan, double swept_moment) {
  const Candidates& candidates = sketch.candidates;
  const CostMatrix& matrix = candidates.matrix();
  const Communicator& comm = matrix.comm();
  Remainder& rest = sketch.remainder;

  const LineValues& picked = sketch.candidate_masses;
  const double picked_gain = dot(comm, picked.rows, sketch.potentials.rows) +
                             dot(comm, picked.columns, sketch.potentials.columns) -
                             plan.integral([&](std::size_t k) { return candidates.cost(k); });
  rest.moment = (matrix.symmetric() ? 2 : 1) * swept_moment - picked_gain / sketch.epsilon;

  // The trace of weight on every candidate gives an answer where none stands for others.
  const auto others = [&](std::size_t k) { return 1 / candidates.chance(k) - 1 + 1e-9; };
  const double sampled = plan.integral(others);
  const double doubt =
      plan.integral([&](std::size_t k) { return others(k) * candidates.doubt(k); });
  rest.doubt = sampled > 0 ? doubt / sampled : 0;

  const LineValues estimates =
      candidates.weigh(sketch.potentials, sketch.epsilon, Counting::with_its_kind).marginals();
  sketch.sampling_errors = {
      added(added(estimates.rows, -1, picked.rows), -1, rest.masses.rows),
      added(added(estimates.columns, -1, picked.columns), -1, rest.masses.columns)};
}

/// Shifts the potentials so that the rows' masses are right on (geometric) average.
void normalise(Sketch& sketch, const Vector& shifts) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Communicator& comm = matrix.comm();
  const Vector& weights = matrix.rows().piece.weights;
  Remainder& rest = sketch.remainder;
  const Vector log_ratios = tabulate(weights.size(), [&](std::size_t i) {
    const double mass = sketch.candidate_masses.rows[i] + rest.masses.rows[i];
    return std::log(std::max(mass / weights[i], 1e-30));
  });
  const double mean = dot(comm, weights, log_ratios);
  const double mean_shift = dot(comm, weights, shifts);
  sketch.disorder = sketch.epsilon * sum_over(comm, weights.size(), [&](std::size_t i) {
                      return weights[i] * std::abs(log_ratios[i] + shifts[i] - mean - mean_shift);
                    });

  const double factor = std::exp(-mean);
  for (LineValues* values :
       {&sketch.candidate_masses, &sketch.sampling_errors, &rest.masses, &rest.ceilings}) {
    *values = {scaled(values->rows, factor), scaled(values->columns, factor)};
  }
  for (Vector* side : {&sketch.potentials.rows, &sketch.potentials.columns}) {
    for (double& potential : *side) potential -= sketch.epsilon * mean / 2;
  }
  rest.total = sum(comm, rest.masses.rows);
  rest.share = sum_over(comm, weights.size(), [&](std::size_t i) {
    return weights[i] * rest.masses.rows[i] /
           (rest.masses.rows[i] + sketch.candidate_masses.rows[i] + 1e-300);
  });
  // Sums are rounded in proportion to all that was swept, which flooded lines can make large.
  rest.usable = rest.measured && rest.total + sum(comm, sketch.candidate_masses.rows) < 2;
  rest.moment = rest.moment * factor - mean * rest.total;
  // Rounding leaves the two totals a little apart.
  const double by_columns = sum(comm, rest.masses.columns);
  rest.masses.columns = scaled(rest.masses.columns, by_columns > 0 ? rest.total / by_columns : 0);
}

}  // namespace

Sketch draw_sketch(Sweeper& sweeper, const Potentials& potentials, const SweepSettings& settings,
                   const Sampling& sampling, Run& run) {
  const CostMatrix& matrix = sweeper.matrix();
  Potentials swept = matrix.spread(potentials);
  Sums sums;
  std::size_t solved = 0;
  Candidates candidates = [&] {
    Sampler sampler(matrix, sampling);
    solved = sweeper.sweep(swept, settings, sampler, run);
    sampler.finish();
    sums = {std::move(sampler.masses),
            {thresholds_of(sampler.rows, matrix.rows().size()),
             thresholds_of(sampler.columns, matrix.columns().size())},
            sum(matrix.comm(), sampler.moments)};
    return Candidates(matrix, sweeper.features(), sampler, swept, settings.epsilon);
  }();
  Sketch sketch{.candidates = std::move(candidates),
                .epsilon = settings.epsilon,
                .potentials = potentials,
                .label_pairs_solved = solved,
                .swept = std::move(swept),
                .thresholds = sums.thresholds};

  const SparsePlan plan =
      sketch.candidates.weigh(sketch.potentials, sketch.epsilon, Counting::itself);
  sketch.candidate_masses = plan.marginals();
  const Vector shifts = tabulate(potentials.rows.size(), [&](std::size_t i) {
    return (potentials.rows[i] - sketch.potentials.rows[i]) / sketch.epsilon;
  });
  Remainder& rest = sketch.remainder;
  rest.measured = !any_rank(matrix.comm(), sketch.potentials.rows != potentials.rows);

  rest.roundoff = 16 * exponent_roundoff(sweeper.features().format());
  if (matrix.symmetric()) add_diagonal(sketch, sums.masses);
  const double hidden_share = matrix.label_table().lazy() ? std::exp(-settings.label_depth) : 0;
  subtract_candidates(sketch, sums, shifts, std::exp(-sampling.depth), hidden_share);
  compare_with_sample(sketch, plan, sums.moment);
  normalise(sketch, shifts);
  // The rounding of one flooded row can swamp the moment, whose exponents lie in a known range.
  rest.moment = std::clamp(rest.moment, -2 * sampling.depth * rest.total,
                           kernels::kHighestExponent * rest.total);
  return sketch;
}

LineValues expected_thresholds(const Sketch& sketch, const Potentials& potentials) {
  const CostMatrix& matrix = sketch.candidates.matrix();
  const Pattern& pattern = sketch.candidates.pattern();
  const Potentials now = matrix.spread(potentials);
  const LineValues moves{added(now.rows, -1, sketch.swept.rows),
                         added(now.columns, -1, sketch.swept.columns)};
  LineValues expected = sketch.thresholds;
  Vector column_moves(moves.columns.size());
  Vector column_counts(moves.columns.size());
  for (std::size_t i = 0; i < moves.rows.size(); ++i) {
    const Range entries = pattern.row(i);
    double row_move = 0;
    // A few of the row's entries tell the mean well enough.
    const std::size_t step = 1 + entries.size() / 16;
    for (std::size_t k = entries.begin; k < entries.end; k += step) {
      const std::size_t j = pattern.columns[k];
      const double move = (moves.rows[i] + moves.columns[j]) / sketch.epsilon;
      row_move += move;
      column_moves[j] += move;
      column_counts[j] += 1;
    }
    const auto count = static_cast<double>(divide_up(entries.size(), step));
    expected.rows[i] = count > 0 ? expected.rows[i] + row_move / count : kNoFloor;
  }
  for (std::size_t j = 0; j < column_moves.size(); ++j) {
    expected.columns[j] =
        column_counts[j] > 0 ? expected.columns[j] + column_moves[j] / column_counts[j] : kNoFloor;
  }
  return expected;
}

}  // namespace otdist
