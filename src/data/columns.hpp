#pragma once

#include <cstddef>
#include <vector>

#include "otdist/dataset.hpp"

namespace otdist {

/// The axes of a row that are longer than 1.
std::vector<std::size_t> image_axes(const Origin& origin);

/// For each feature of A, the same feature's column in B; empty where they already line up.
/// Columns are matched by name where both have names. Refuses features that do not correspond.
std::vector<std::size_t> match_columns(const Origin& a, std::size_t width_a, const Origin& b,
                                       std::size_t width_b);

/// A copy of `features` whose column k is their column `order[k]`.
Features reorder_columns(const Features& features, const std::vector<std::size_t>& order);

}  // namespace otdist
