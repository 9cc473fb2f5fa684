#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "data/sample.hpp"

namespace otdist {

/// Collective. Draws up to `count` rows without replacement, with chances in proportion to `odds`,
/// and gives them to every rank in the order drawn. Rows of odds 0 are never drawn.
Rows draw_rows(const Communicator& comm, const Sample& sample, std::span<const double> odds,
               std::size_t count, std::uint64_t seed);

}  // namespace otdist
