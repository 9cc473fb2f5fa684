#pragma once

#include <string>

#include "cost/cloud.hpp"
#include "cost/ground_cost.hpp"
#include "data/prepare.hpp"
#include "labels/label_distances.hpp"
#include "otdist/context.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// Transport between two datasets under a ground cost on features and labels: what OTDD and its
/// relatives have in common. Every method is collective.
class DatasetTransport {
 public:
  /// `use` says whether labels are read even where their weight in the cost is 0.
  DatasetTransport(const Dataset& a, const Dataset& b, const OtddOptions& options, LabelUse use,
                   const Context& context);

  /// Solves A against B, and fills the result's `cross_term` and `linear_cost`. `share` is its part
  /// of the tolerance.
  Transport cross_term(double share = 1);

  /// Fills the result's `cost`, `distance` and bounds: the cross term, less the mean of the two
  /// self terms if the options debias.
  void measure_cost();

  [[nodiscard]] const PreparedPair& data() const { return data_; }
  [[nodiscard]] Run& run() { return run_; }

  /// What has been filled in so far, with the run's figures.
  [[nodiscard]] Result result(std::string measure);

 private:
  void resolve_defaults();
  [[nodiscard]] GroundCost ground_cost(LabelDistance* labels, const Sample& rows,
                                       const Sample& columns) const;
  [[nodiscard]] Cloud cloud_of(const Sample& sample) const;
  Transport solve(const CostMatrix& matrix, const Accuracy& accuracy);
  Interval self_term(const Cloud& cloud, const Sample& all, LabelDistance* labels);

  OtddOptions options_;
  Run run_;
  PreparedPair data_;
  double label_weight_ = 0;
  double epsilon_ = 0;  ///< 0 for exact transport.
  Accuracy accuracy_;
  LabelDistances labels_;
  Cloud a_;
  Cloud b_;
};

}  // namespace otdist
