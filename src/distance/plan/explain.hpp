#pragma once

#include <array>
#include <span>
#include <vector>

#include "distance/plan/cross_plan.hpp"
#include "otdist/result.hpp"

// From a plan to what a `Result` says about it. Everything here is collective.
namespace otdist {

/// The `masses` with their label distances, which are NaN where `labels` is null.
std::vector<ClassPair> with_distances(std::span<const PairMass> masses, LabelDistance* labels);

/// Fills the closest and the farthest classes.
void name_extreme_pairs(const CrossPlan& plan, std::span<const ClassPair> pairs, Result& result);

/// Throws `InputError` if the details of every class pair would not fit in memory.
void refuse_unless_all_pairs_fit(const Classes& a, const Classes& b, const Context& context);

/// `rows_passed` counts this rank's rows of each dataset before any were left out.
Details details_of(CrossPlan& plan, LabelDistance* labels, std::array<std::size_t, 2> rows_passed);

}  // namespace otdist
