#include "cli/help.hpp"

#include <fmt/format.h>

namespace otdist::cli {
namespace {

constexpr std::string_view kIntroduction = R"(otdist: optimal transport distances between datasets

Usage: otdist MEASURE A B [options]              one process, on all its cores
       mpirun -np N otdist MEASURE A B [options] the same answer, from N ranks
       otdist COMMAND --help                     its options, with examples
       otdist --version
)";

constexpr std::string_view kExitStatuses = R"(
Exit status: 0 done, 2 bad usage or input, 3 not converged, 75 stopped at a checkpoint,
             1 anything else.
)";

/// A term too long for its column has a line to itself.
std::string entry(std::string_view term, std::string_view text) {
  constexpr std::size_t kTermColumns = 22;
  if (term.size() > kTermColumns) return fmt::format("  {}\n{}", term, entry("", text));
  return fmt::format("  {:<{}}  {}\n", term, kTermColumns, text);
}

std::string option_entry(const catalog::Option& option) {
  std::string help(option.help);
  const std::string standard = catalog::text_of(option.values.front());
  const bool has_default = !option.placeholder.empty() && option.unmet.empty() && !standard.empty();
  if (has_default) help += fmt::format(" [{}]", standard);
  std::string text = entry(fmt::format("--{} {}", option.name, option.placeholder), help);
  if (!option.choices.empty())
    text += entry("", fmt::format("{}", fmt::join(option.choices, ", ")));
  if (!option.unmet.empty()) text += entry("", fmt::format("Only with {}", option.unmet));
  return text;
}

/// The options that have one value for each of `datasets`, under `heading`.
std::string section(std::string_view heading, std::span<const catalog::Option> options,
                    std::size_t datasets) {
  std::string text;
  for (const catalog::Option& option : options) {
    if (option.values.size() == datasets) text += option_entry(option);
  }
  return text.empty() ? text : fmt::format("\n{}:\n{}", heading, text);
}

}  // namespace

std::string usage(const Command& command) {
  std::string text = fmt::format("otdist {}", command.name);
  for (const Command::Operand& operand : command.operands) text += fmt::format(" {}", operand.name);
  return text + " [options]";
}

std::string program_help(std::span<const Command> commands) {
  std::string text(kIntroduction);
  std::string_view group;
  for (const Command& command : commands) {
    if (command.group != group) text += fmt::format("\n{}:\n", group = command.group);
    const std::string_view comma = command.alias.empty() ? "" : ", ";
    text += entry(fmt::format("{}{}{}", command.name, comma, command.alias), command.summary);
  }
  return text.append(kExitStatuses);
}

std::string command_help(const Command& command, std::span<const catalog::Option> own,
                         std::span<const catalog::Option> common) {
  std::string text = fmt::format("{}\n\nUsage: {}\n", command.summary, usage(command));
  for (const Command::Operand& operand : command.operands) {
    text += entry(operand.name, operand.help);
  }
  text += section("Options [defaults]", own, 1);
  text += section("For both datasets, or with -a or -b for one, as in --labels-a", own, 2);
  text += section("Running", common, 1);
  return text + fmt::format("\nExamples:\n  {}\n", fmt::join(command.examples, "\n  "));
}

}  // namespace otdist::cli
