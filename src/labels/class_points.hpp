#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cost/label_distance.hpp"
#include "data/class_factors.hpp"
#include "data/class_moments.hpp"
#include "data/class_store.hpp"

namespace otdist {

/// The `LabelPoints` of all classes of a dataset, each kept by its owner.
struct ClassPoints {
  ClassStore store;
  std::vector<double> extras = std::vector<double>(store.count());  ///< Of every class.

  /// Collective.
  [[nodiscard]] LabelPoints fetch(std::span<const std::uint32_t> labels) const;
};

using PointsOfBoth = std::array<ClassPoints, 2>;

/// Collective. Nothing unless most classes have a low rank.
ThinFactors thin_factors_of(const ClassFactors& factors, std::span<const std::uint32_t> labels);

/// Collective. The means. With `add_variances`, each class's total variance is its extra.
ClassPoints mean_points(const ClassMoments& moments, bool add_variances, const Communicator& comm);

/// Collective. Points at least 1 apart unless the classes have the same name. Refuses datasets that
/// have no name in common.
PointsOfBoth name_points(const Classes& a, const Classes& b, const Communicator& comm);

}  // namespace otdist
