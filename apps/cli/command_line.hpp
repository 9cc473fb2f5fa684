#pragma once

#include <optional>
#include <span>
#include <string>

#include "catalog/declarations.hpp"
#include "cli/command.hpp"

namespace otdist::cli {

/// The options that every command has.
struct CommonOptions : catalog::Resources {
  bool json = false;
  bool quiet = false;
  std::string checkpoint;
  std::optional<double> checkpoint_interval;
};

struct CommandLine {
  /// Null where `help` is all that was asked for.
  const Command* command = nullptr;
  Arguments arguments;
  CommonOptions common;
  std::string help;
};

/// `words` follow the program's name. Throws `InputError` on bad usage.
CommandLine parse_command_line(std::span<const Command> commands, std::span<char* const> words);

}  // namespace otdist::cli
