#pragma once

#include <cstdint>
#include <vector>

#include "distance/plan/entropic_plan.hpp"
#include "otdist/details.hpp"

// A plan's mass per pair of classes, held sparsely.
namespace otdist {

/// The classes along the sides of this rank's block.
struct BlockClasses {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> columns;
  std::size_t column_count = 0;  ///< Above every class of the columns.
};

struct PairMass {
  LabelPair pair;
  double mass = 0;
};

/// The masses in this rank's block. A pair may come several times.
std::vector<PairMass> block_masses(const SparsePlan& plan, const BlockClasses& classes);
/// Collective. The same, by one sweep.
std::vector<PairMass> block_masses(const EntropicPlan& plan, const BlockClasses& classes, Run& run);

/// Collective. The sums of all blocks, in order, each rank taking its even share of the
/// `row_classes` with all their pairs.
std::vector<PairMass> sum_blocks(const Communicator& comm, std::vector<PairMass> masses,
                                 std::size_t row_classes);

/// Collective. Scales such sums towards the classes' own masses, which takes out most of what
/// imperfect potentials put in. The rows' end up right.
void fit_to_classes(const Communicator& comm, std::vector<PairMass>& masses,
                    const std::vector<double>& rows, const std::vector<double>& columns);

}  // namespace otdist
