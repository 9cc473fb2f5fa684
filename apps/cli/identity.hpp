#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"

namespace otdist::cli {

/// What settles a run's answer, beside its data: the command, its options as they were typed, and
/// the number of datasets.
using Identity = std::vector<std::string>;

Identity identity_of(const CommandLine& line);

/// The first way in which `saved` asks for another answer than `line`, as a clause. Options count
/// by their values, whether those were typed or are defaults.
std::optional<std::string> difference(const Identity& saved, const CommandLine& line);

}  // namespace otdist::cli
