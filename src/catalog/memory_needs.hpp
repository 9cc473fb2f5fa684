#pragma once

#include <cstddef>
#include <functional>

#include "otdist/io.hpp"

namespace otdist::catalog {

/// The bytes that the busiest rank needs, from what is known before any row is read.
using MemoryNeed = std::function<double(Shape a, Shape b, int ranks, int threads)>;

/// The bytes of one rank's share of the rows as they are read.
double own_rows_memory(Shape shape, int ranks);

/// For transport between the features alone.
double transport_memory(Shape a, Shape b, int ranks, int threads);
/// For transport whose cost also needs each class's covariance factor.
double labelled_transport_memory(Shape a, Shape b, int ranks, int threads);
/// For sums of a kernel over all pairs of rows.
double kernel_sum_memory(Shape a, Shape b, int ranks, int threads);
/// For `gromov`, which keeps the rows in float64, and their covariances on every rank.
double gromov_memory(Shape a, Shape b, int ranks, int threads);
/// For the sliced measures, whose threads each sort all the rows along one direction at a time.
double sliced_memory(Shape a, Shape b, int ranks, int threads);
/// For the distance between two fitted Gaussians.
double gaussian_memory(Shape a, Shape b, int ranks, int threads);

/// Throws `InputError`, with the memory and the ranks that would do, unless `need` is within each
/// rank's `budget`.
void refuse_unless_fits(const MemoryNeed& need, Shape a, Shape b, int ranks, int threads,
                        std::size_t budget);

}  // namespace otdist::catalog
