#pragma once

#include <cstddef>

#include "otdist/context.hpp"

namespace otdist {

/// Collective. The bytes that each rank may hold in all, its datasets included, and the same on
/// every rank: `context.memory`, or else most of the rank's share of what the node, its control
/// group and SLURM allow. Never more than `ulimit` leaves, since past that OpenBLAS hangs.
std::size_t memory_budget(const Context& context);

/// The bytes that this process holds now.
std::size_t resident_memory();

}  // namespace otdist
