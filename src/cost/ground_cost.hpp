#pragma once

#include <vector>

#include "cost/label_distance.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// C = feature_weight · |x − x'|^p + label_weight · W(y, y')^p.
struct GroundCost {
  double p = 2;
  double feature_weight = 1;
  double label_weight = 0;
  LabelDistance* labels = nullptr;  ///< Null where labels play no part.
  /// By label, such that W is at most the row label's radius plus the column label's.
  std::vector<double> row_label_radii;
  std::vector<double> column_label_radii;
  /// If set, it stands for |x − x'|^p, and `typical_feature_cost` is its mean.
  FeatureCost feature_cost;
  double typical_feature_cost = 0;
};

}  // namespace otdist
