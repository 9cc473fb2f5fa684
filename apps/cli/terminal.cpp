#include "cli/terminal.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "otdist/error.hpp"

namespace otdist::cli {

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  std::string plain;
  for (std::size_t k = 1; k + 1 < quoted.size(); ++k) {
    // Without the enclosing quotes, quotes and backslashes need no escape.
    if (quoted[k] == '\\' && (quoted[k + 1] == '"' || quoted[k + 1] == '\\')) ++k;
    plain += quoted[k];
  }
  return plain;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_note(std::string_view message) {
  std::fputs(("otdist: " + printable(message) + "\n").c_str(), stderr);
}

void print_error(std::string_view message) { print_note(fmt::format("error: {}", message)); }
void print_warning(std::string_view message) { print_note(fmt::format("warning: {}", message)); }

}  // namespace otdist::cli
