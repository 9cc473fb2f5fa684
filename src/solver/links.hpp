#pragma once

#include <cstdint>

#include "solver/sketch.hpp"

// Entries that a sweep did not pick, but without which the candidates may admit no plan.
namespace otdist {

/// Collective. The candidates that carry the plan at `potentials`.
Pattern support_of(const Sketch& sketch, Potentials potentials);

/// Collective. Adds two kinds of entry to the candidates.
///
/// Lines that the sweep found flooded with better entries get back their part of `support`, the
/// plan before, so that the search cannot cycle. The remainder is then no longer usable.
///
/// Every row also gets a few scouts, at all distances from its best column, whose exponents are
/// below −`depth`. They link clusters that must exchange mass although no line would pick such an
/// entry, and so stop those clusters' potentials from drifting apart for ever.
void add_links(Sketch& sketch, const Pattern& support, double depth, std::uint64_t seed);

}  // namespace otdist
