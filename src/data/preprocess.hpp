#pragma once

#include "data/sample.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// Collective. Replaces the rows of two measured samples by transformed float64 rows, and
/// measures them again. Samples of unequal widths are standardized each by itself.
void preprocess(const Communicator& comm, Preprocess how, Sample& a, Sample& b);

}  // namespace otdist
