#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "otdist/communicator.hpp"
#include "otdist/dataset.hpp"

namespace otdist {

/// Where a run of rows lies in its dataset, for messages.
struct Place {
  const Origin& origin;
  std::int64_t first_row = 0;

  /// Such as "part-2.h5, row 7", for row `row` of the run.
  [[nodiscard]] std::string of(std::size_t row) const;
};

// These throw `InputError` for the first bad row. They are local: on several ranks, call them
// inside `agree_on_failure`.

/// Refuses NaN, infinity and values so large that sums of their squares might overflow.
void check_features(const Features& features, const Place& place);
/// Refuses NaN, infinity and empty text.
void check_labels(const Labels& labels, const Place& place);
/// Refuses NaN, infinity and negative weights.
void check_weights(std::span<const double> weights, const Place& place);

/// The size from which `check_features` refuses a value.
inline constexpr double kLargestValue = 1e100;

/// What all ranks' shares of a dataset have in common.
struct Extent {
  std::size_t total_rows = 0;
  std::int64_t first_row = 0;  ///< Of this rank.
  std::size_t width = 0;
  bool doubles = false;
  bool weighted = false;
  Labels no_labels;  ///< An empty list of the labels' type.
};

/// Collective. Refuses a dataset without rows or features, lists of unequal lengths, and ranks
/// that disagree on the width or the types. A rank without rows may pass an empty `Dataset`.
Extent check_extent(const Communicator& comm, const Dataset& dataset, const std::string& name);

}  // namespace otdist
