#pragma once

#include <string>
#include <string_view>

namespace otdist::cli {

/// `text` on one line, with control characters and invalid UTF-8 spelt out as escapes.
std::string printable(std::string_view text);

/// Writes to standard output, and throws `Error` if that fails.
void print(std::string_view text);

/// Writes the line "otdist: error: ..." to standard error.
void print_error(std::string_view message);
/// The same with "otdist: warning: ", and with "otdist: " alone.
void print_warning(std::string_view message);
void print_note(std::string_view message);

}  // namespace otdist::cli
