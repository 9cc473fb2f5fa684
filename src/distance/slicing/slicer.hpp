#pragma once

#include <cstddef>
#include <vector>

#include "core/function_ref.hpp"
#include "data/frame.hpp"
#include "distance/slicing/directions.hpp"
#include "distance/slicing/draw_mean.hpp"
#include "distance/slicing/projector.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// One draw's W_p and its allowance for rounding, both in units of exp(log_unit).
struct SliceDistance {
  double distance = 0;
  double error = 0;
  double log_unit = 0;
};

/// Averages a distance between slices over random directions.
class Slicer {
 public:
  /// Collective. `centre` is a point among the rows, the same on every rank.
  Slicer(Rows a, Rows b, std::vector<double> centre, Directions directions, Run& run);

  /// Collective. The mean of `measure(slice)`^p over the first `draws` directions, for slices of
  /// floats or doubles. It moves on to doubles once rounding is no longer
  /// small beside the distances. A distance within its allowance then counts as exactly 0.
  template <class Measure>
  DrawMean average(std::size_t draws, double p, const Measure& measure) {
    const Run::Phase phase(run_, "projections");
    DrawMean mean(p);
    const bool in_doubles = resume(mean);
    if (!in_doubles) add_draws<float>(mean, draws, measure);
    if (mean.draws() < draws) add_draws<double>(mean, draws, measure);
    return mean;
  }

 private:
  /// Collective. Takes the draws that the run's checkpoint has. Returns whether they needed
  /// doubles.
  bool resume(DrawMean& mean) const;

  /// Adds batches until `mean` has `draws`, or floats prove too coarse.
  template <class Real>
  void add_draws(DrawMean& mean, std::size_t draws,
                 FunctionRef<SliceDistance(const Slice<Real>&)> measure);

  Rows a_;
  Rows b_;
  Frame frame_;
  Directions directions_;
  Run& run_;
};

}  // namespace otdist
