#pragma once

#include <cstddef>
#include <vector>

namespace otdist::kernels {

/// tile[i][j] = row_norms[i] + column_norms[j] − 2 · tile[i][j].
void products_to_distances(const float* row_norms, std::size_t rows, const float* column_norms,
                           std::size_t columns, float* tile);

/// The first place of the least of `count` ≥ 1 values.
std::size_t place_of_least(const float* values, std::size_t count);

/// Appends `first + k` for each values[k] ≤ limit.
void find_at_most(const float* values, std::size_t count, float limit, std::size_t first,
                  std::vector<std::size_t>& found);

}  // namespace otdist::kernels
