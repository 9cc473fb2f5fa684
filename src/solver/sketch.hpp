#pragma once

#include "cost/sweeper.hpp"
#include "solver/candidates.hpp"

namespace otdist {

/// What a sweep learnt about the entries that it did not pick. Vectors are pieces.
struct Remainder {
  /// Whether the potentials were near enough for the sums to be good. If not, only
  /// `ceilings.rows` is of use.
  bool measured = false;
  bool usable = false;  ///< As part of a plan: well measured, and apart from the candidates.
  LineValues masses;
  LineValues ceilings;  ///< Certain upper bounds on `masses`. They may be infinite.
  double total = 0;
  double share = 0;     ///< Of a row's mass, on average. It is `total` once the rows are right.
  double moment = 0;    ///< Σ mass · exponent.
  double doubt = 0;     ///< In the cost of a unit of its mass.
  double roundoff = 0;  ///< Relative, in each line's mass.
};

/// The whole plan at some potentials, in memory that is linear in its sides: candidates, and the
/// marginals of the rest.
struct Sketch {
  Candidates candidates;
  Remainder remainder;
  double epsilon = 0;
  /// Those of the sweep, with the rows shifted so that their masses are near their weights.
  Potentials potentials;
  LineValues candidate_masses;
  /// What sums over the candidates `with_its_kind` have too much, against the whole plan.
  LineValues sampling_errors;
  /// The mean distance of the rows' potentials from where their masses would be right.
  double disorder = 0;
  std::size_t label_pairs_solved = 0;

  /// On the sides of the block: where the sweep ran, and the thresholds that it ended with.
  Potentials swept;
  LineValues thresholds;
};

/// Collective. One sweep.
Sketch draw_sketch(Sweeper& sweeper, const Potentials& potentials, const SweepSettings& settings,
                   const Sampling& sampling, Run& run);

/// Collective. On the sides of the block: where the sketch's thresholds are likely to be in a
/// sweep at `potentials`.
LineValues expected_thresholds(const Sketch& sketch, const Potentials& potentials);

}  // namespace otdist
