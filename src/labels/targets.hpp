#pragma once

#include <string>

#include "labels/label_distances.hpp"

// Labels that are numbers, at distance |y − y'|.
namespace otdist {

/// Gives each row the number that names its class. Refuses other names, in that of `source`.
void add_targets_from_classes(Sample& sample, const std::string& source);

/// Collective. The targets as the only feature.
Sample targets_alone(const Communicator& comm, const Sample& sample);

/// Collective. The features, and (target − `centre`) · `factor` as one more. They stay floats if
/// they are, and `may_round` allows it.
Sample with_target_feature(const Communicator& comm, const Sample& sample, double centre,
                           double factor, bool may_round);

/// Collective. Each row is a label of its own, numbered by its place among all ranks' rows.
LabelDistances target_distances(const Communicator& comm, const Sample& a, const Sample& b);

}  // namespace otdist
