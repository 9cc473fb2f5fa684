#pragma once

#include <cstddef>

#include "otdist/comparison.hpp"

namespace otdist {

double rows_per_part(Shape shape, int parts);

/// The bytes of one rank's share of the rows as they are read.
double own_rows_memory(Shape shape, int ranks);

/// `need`, and the copy of the rows that preprocessing makes.
MemoryNeed with_preprocessing(const MemoryNeed& need, Preprocess how);

/// Throws `InputError`, with the memory and the ranks that would do, unless `need` is within each
/// rank's `budget`.
void refuse_unless_fits(const MemoryNeed& need, Shape a, Shape b, int ranks, int threads,
                        std::size_t budget);

}  // namespace otdist
