#pragma once

#include <array>

#include "cost/cost_matrix.hpp"
#include "data/prepare.hpp"
#include "labels/label_distances.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// Two datasets laid out for the ground cost on their features and labels, from which come the
/// matrices of a divergence's three terms. Every method is collective.
class Geometry {
 public:
  /// `options.label_weight` is set. `data` and `run` must outlive the geometry.
  Geometry(const PreparedPair& data, const OtddOptions& options, double feature_spread,
           const Accuracy& accuracy, Run& run);

  /// A against B.
  [[nodiscard]] CostMatrix cross() const;
  /// Side 0 is A, and 1 is B.
  [[nodiscard]] CostMatrix within(std::size_t side) const;

  /// Between the classes of A and those of B. Null if there is none.
  [[nodiscard]] LabelDistance* class_distance() const {
    return has_classes_ ? labels_.cross.get() : nullptr;
  }
  /// The defaults that the label distance worked out, by option name.
  [[nodiscard]] const auto& resolved_options() const { return labels_.resolved_options; }

 private:
  void lay_out_classes(const PreparedPair& data, const Inner& inner);
  void lay_out_targets(const PreparedPair& data, const Accuracy& accuracy);
  [[nodiscard]] GroundCost ground(LabelDistance* labels, std::size_t rows,
                                  std::size_t columns) const;

  Communicator comm_;
  GroundCost ground_;  ///< Without its labels.
  LabelDistances labels_;
  bool has_classes_ = false;
  std::array<Cloud, 2> clouds_;
  /// By side and label: no label is farther than this from its side's centre.
  std::array<std::vector<double>, 2> radii_;
  double label_offset_ = 0;  ///< Between those two centres.
};

}  // namespace otdist
