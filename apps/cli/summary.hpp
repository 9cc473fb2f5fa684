#pragma once

#include <string>
#include <vector>

#include "otdist/result.hpp"

namespace otdist::cli {

/// The readable form of a result.
std::vector<std::string> summary_lines(const Result& result);

std::string dataset_text(const DatasetSummary& dataset);
std::string run_text(const RunSummary& run);

}  // namespace otdist::cli
