#pragma once

#include <array>
#include <optional>
#include <string>

#include "distance/geometry.hpp"
#include "distance/plan/cross_plan.hpp"
#include "otdist/context.hpp"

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
  CrossPlan cross_term(double share = 1);

  /// Fills what the result says about that plan: its cost's two parts, its closest and farthest
  /// classes, and the details that the context asks for.
  void explain(CrossPlan& plan);

  /// Fills the result's `cost`, `distance` and bounds: the cross term, less the mean of the two
  /// self terms if the options debias. It also explains the cross term.
  void measure_cost();

  /// What has been filled in so far, with the run's figures.
  [[nodiscard]] Result result(std::string measure);

 private:
  [[nodiscard]] bool continuous() const {
    return std::holds_alternative<inner::Continuous>(options_.inner);
  }
  /// A typical W^p.
  [[nodiscard]] double label_spread(double feature_spread) const;
  /// Of the caller's own, which it refuses if its values could not be stored.
  double mean_feature_cost();
  void resolve_defaults();
  /// `term` is its name in the checkpoint.
  Transport solve(const CostMatrix& matrix, Accuracy accuracy, const std::string& term);
  /// The plan's mean of W^p. Names the closest and farthest classes on the way.
  double mean_label_power(CrossPlan& plan);
  Interval explained_cross_term(double share);
  Interval self_term(std::size_t side);

  OtddOptions options_;  ///< With the label weight resolved.
  std::array<std::size_t, 2> rows_passed_;
  Run run_;
  PreparedPair data_;
  double feature_spread_ = 0;  ///< A typical feature cost.
  double epsilon_ = 0;         ///< 0 for exact transport.
  Accuracy accuracy_;
  std::optional<Geometry> geometry_;
};

}  // namespace otdist
