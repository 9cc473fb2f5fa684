#pragma once

#include <memory>

#include "data/class_factors.hpp"
#include "labels/pair_table.hpp"
#include "solver/bures.hpp"

namespace otdist {

/// The Wasserstein distance between the Gaussians of two classes. Both sides have one origin.
std::unique_ptr<PairMethod> gaussian_pairs(std::shared_ptr<const ClassFactors> rows,
                                           std::shared_ptr<const ClassFactors> columns,
                                           const BuresOptions& options);

}  // namespace otdist
