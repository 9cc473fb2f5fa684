#pragma once

#include "workflow/memory_check.hpp"

// The `MemoryNeed` of each measure.
namespace otdist::catalog {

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

/// `need`, and the simplex of exact transport, which rank 0 holds for all the rows.
MemoryNeed with_simplex(const MemoryNeed& need);
/// `need`, or what clustering the datasets takes if that is more.
MemoryNeed with_clustering(const MemoryNeed& need, const DataOptions& options);

}  // namespace otdist::catalog
