#pragma once

#include <vector>

#include "data/sample.hpp"
#include "data/validate.hpp"

namespace otdist {

/// Turns one dataset into a checked sample. The dataset must outlive it.
class Intake {
 public:
  /// Collective. `fallback_name` stands in messages for a dataset without a source.
  Intake(Communicator comm, const Dataset& dataset, const std::string& fallback_name);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] bool has_labels() const { return extent_.no_labels.index() != 0; }

  /// Collective. The rows of positive weight, not yet measured, with their columns in
  /// `column_order` unless that is empty. Checks the weights, but not the features.
  [[nodiscard]] Sample rows(const std::vector<std::size_t>& column_order) const;

  /// Collective. Give the labels to `sample`, which holds some of the rows.
  void add_classes(Sample& sample) const;
  void add_targets(Sample& sample) const;

  /// Collective. Checks all rows' features. Where `measured` holds them all, its mean and variance
  /// vouch for good data, and the features are not read again.
  void check_features_by(const Sample& measured) const;

 private:
  [[nodiscard]] Place place() const { return {origin_, extent_.first_row}; }
  [[nodiscard]] const Labels& labels() const;
  [[nodiscard]] std::vector<double> scaled_weights() const;

  Communicator comm_;
  const Dataset& dataset_;
  Origin origin_;
  Extent extent_;
};

}  // namespace otdist
