#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/help.hpp"
#include "otdist/error.hpp"
#include "otdist/version.hpp"

namespace otdist::cli {
namespace {

catalog::Binder bind_common(const Command& command, catalog::Settings settings,
                            CommonOptions& common) {
  catalog::Binder bind(std::move(settings));
  bind.flag({"json", "", "Print one JSON object instead of the summary"}, common.json);
  bind.flag({"quiet", "", "Show no progress"}, common.quiet);
  catalog::declare_resources(bind, common);
  if (command.resolve) {
    bind.value({"checkpoint", "DIR", "Save the work here, and resume from it"}, common.checkpoint);
    bind.only_with("--checkpoint", !common.checkpoint.empty(), [&] {
      bind.value({"checkpoint-interval", "SECONDS", "Time between saves; by default 10 or more"},
                 common.checkpoint_interval);
    });
  }
  if (common.checkpoint_interval.value_or(0) < 0) {
    throw InputError("--checkpoint-interval must be 0 or more");
  }
  return bind;
}

const Command& find_command(std::span<const Command> commands, std::string_view word) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (word == command.name || (!word.empty() && word == command.alias)) return command;
    names.push_back(command.name);
  }
  throw InputError(
      fmt::format("'{}' is not a command; start with one of {}, or see 'otdist --help'", word,
                  fmt::join(names, ", ")));
}

void add_options(CLI::App& parser, const std::vector<catalog::Option>& options,
                 catalog::Settings& settings) {
  for (const catalog::Option& option : options) {
    for (const std::string& form : option.forms()) {
      if (parser.get_option_no_throw("--" + form) != nullptr) continue;
      if (option.placeholder.empty()) {
        parser.add_flag_callback("--" + form, [&settings, form] { settings[form] = ""; })
            ->disable_flag_override();
      } else {
        parser.add_option("--" + form, [&settings, form](const CLI::results_t& texts) {
          settings[form] = texts.front();
          return true;
        });
      }
    }
  }
}

/// Sorts the words that were no known option into operands and unknown options.
std::vector<std::string> operands_of(const Command& command,
                                     const std::vector<std::string>& words) {
  std::vector<std::string> operands;
  bool options_ended = false;
  for (const std::string& word : words) {
    if (options_ended || !word.starts_with('-')) {
      operands.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else {
      throw InputError(fmt::format("{0} does not use {1}; see 'otdist {0} --help'", command.name,
                                   word.substr(0, word.find('='))));
    }
  }
  if (operands.size() == command.operands.size()) return operands;
  const bool surplus = operands.size() > command.operands.size();
  if (surplus && command.operands.back().name.ends_with("...")) return operands;
  throw InputError(
      fmt::format("the usage is '{}', but got {} name{}{}", usage(command), operands.size(),
                  operands.size() == 1 ? "" : "s",
                  surplus ? "; put a pattern in quotes, and commas but no spaces in a list" : ""));
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

CommandLine parse_command(const Command& command, std::span<char* const> words) {
  CommandLine line{.command = &command};
  const std::vector<catalog::Option> own = command.options();
  const std::vector<catalog::Option> common = bind_common(command, {}, line.common).options();
  catalog::Settings settings;
  CLI::App parser;
  parser.allow_extras();
  add_options(parser, own, settings);
  add_options(parser, common, settings);
  if (command.measure_options) add_options(parser, command.measure_options(), settings);
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.help = command_help(command, own, common)};
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see 'otdist {} --help'", error.what(), command.name));
  }
  line.arguments.operands = operands_of(command, parser.remaining());
  line.arguments.settings = bind_common(command, std::move(settings), line.common).unused();
  line.arguments.typed = fmt::format("otdist {}", command.name);
  for (const char* word : words) line.arguments.typed += ' ' + shell_word(word);
  return line;
}

}  // namespace

CommandLine parse_command_line(std::span<const Command> commands, std::span<char* const> words) {
  if (words.empty()) throw InputError("name a measure and two datasets; see 'otdist --help'");
  const std::string_view first = words.front();
  if (first == "--version") return {.help = fmt::format("otdist {}\n", version())};
  if (first == "--help" || first == "-h" || first == "help") {
    return {.help = program_help(commands)};
  }
  return parse_command(find_command(commands, first), words.subspan(1));
}

}  // namespace otdist::cli
