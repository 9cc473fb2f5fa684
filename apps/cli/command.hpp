#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/binder.hpp"
#include "otdist/context.hpp"

namespace otdist::cli {

inline constexpr std::string_view kDatasetHelp =
    "A file, file.h5:/group, or shards: a folder, quoted pattern or list";

struct Arguments {
  std::vector<std::string> operands;
  /// Those of the command alone: the `CommonOptions` are already taken out.
  catalog::Settings settings;
  std::string typed;  ///< The whole command, as a shell would take it.
};

/// What a command has to say. Rank 0 prints one of its two forms.
struct Report {
  std::string json;
  /// These may hold users' text as it is: printing makes it safe for a terminal.
  std::vector<std::string> lines;
  bool converged = true;
};

struct Command {
  struct Operand {
    std::string_view name;  ///< If it ends in "...", the last operand may be given many times.
    std::string_view help;
  };

  std::string_view name;
  std::string_view alias;
  std::string_view group;  ///< Its heading in the help.
  std::string_view summary;
  std::vector<Operand> operands;
  std::vector<std::string> examples;
  /// Its options at their defaults, as a `catalog::Binder` without settings records them.
  std::function<std::vector<catalog::Option>()> options;
  /// Those that it hands on to a measure, which its help leaves to the measure's. May be empty.
  std::function<std::vector<catalog::Option>()> measure_options;
  /// Collective. It refuses the settings that it does not use, by `Binder::refuse_unused`.
  std::function<Report(const Arguments&, const Context&)> run;
  /// All its options as these settings leave them, each after those that it depends on. Only a
  /// command that has this takes --checkpoint.
  std::function<std::vector<catalog::Option>(const catalog::Settings&)> resolve;
};

/// One for each measure in the catalog.
std::vector<Command> measure_commands();
/// `matrix`, `rank` and `study`.
std::vector<Command> workflow_commands();
/// `info`, `convert` and `generate`.
std::vector<Command> data_commands();

}  // namespace otdist::cli
