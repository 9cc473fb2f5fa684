#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cost/label_distance.hpp"
#include "data/sample.hpp"
#include "otdist/options.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// How well each W^p must be known: its bounds are at most min(relative · W^p, absolute) apart, or
/// else as close as float64 can bring them.
struct LabelAccuracy {
  double p = 2;
  double relative = 0;
  double absolute = 0;
  Precision precision = Precision::automatic;
};

/// The label distances of a divergence's three terms. They share each dataset's class statistics.
struct LabelDistances {
  std::unique_ptr<LabelDistance> cross;  ///< Rows are labels of A, columns labels of B.
  std::unique_ptr<LabelDistance> within_a;
  std::unique_ptr<LabelDistance> within_b;
  /// The defaults that it worked out, by option name.
  std::vector<std::pair<std::string, double>> resolved_options;
};

/// Collective. For any `inner` between classes, which is all but `inner::Continuous`. The samples
/// and the run must outlive the result.
LabelDistances class_distances(const Sample& a, const Sample& b, const Inner& inner,
                               const LabelAccuracy& accuracy, Run& run);

}  // namespace otdist
