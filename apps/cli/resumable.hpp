#pragma once

#include "cli/command_line.hpp"

namespace otdist::cli {

/// Collective. Runs the command with the checkpoint that `line` names. On a signal it saves, and
/// throws `Stopped`.
Report run_resumably(const CommandLine& line, Context context);

}  // namespace otdist::cli
