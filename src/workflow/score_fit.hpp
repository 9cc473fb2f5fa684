#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "otdist/workflows.hpp"

namespace otdist {

/// For each source, its accuracy if one is known. A name in `known` may leave out a source's folder
/// and extension, if no other source has it too. Refuses other names, and too few for a fit.
std::vector<std::optional<double>> accuracies_of(std::span<const std::string> sources,
                                                 const RankOptions& known);

/// Fits OTCE's coefficients to the entries that have an accuracy, by least squares, and gives all
/// entries the scores that follow.
Ranking::Fit fit_scores(std::span<Ranking::Entry> entries);

}  // namespace otdist
