#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace otdist::cli {

/// Such as "otdist otdd A B [options]".
std::string usage(const Command& command);

std::string program_help(std::span<const Command> commands);
std::string command_help(const Command& command, std::span<const catalog::Option> own,
                         std::span<const catalog::Option> common);

}  // namespace otdist::cli
