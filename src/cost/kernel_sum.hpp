#pragma once

#include "cost/cost_matrix.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Collective. Σ a_i b_j exp(−C_ij / `scale`), for squared distances C. Its errors have no bias
/// but that of rounding the sum.
double kernel_mean(const CostMatrix& matrix, double scale, Format format, Run& run);

/// Collective. How far that mean can be off, as a share of itself, on account of one side's points.
/// Infinite if `format` cannot place some of them at all.
double kernel_mean_error(const Communicator& comm, const Cloud& cloud, double scale, Format format);

}  // namespace otdist
