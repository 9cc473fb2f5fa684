#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace otdist::io {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Without outer spaces, tabs, line ends and no-break spaces.
std::string_view trimmed(std::string_view text);
/// The form in which names are compared: trimmed, with ASCII letters in lower case.
std::string folded(std::string_view name);
/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> pieces_of(std::string_view text, std::string_view separators);

/// `text` as UTF-8, or nothing if it is not valid in `encoding`, an iconv name.
std::optional<std::string> to_utf8(std::string_view text, const char* encoding);
bool is_utf8(std::string_view text);

/// Text from a file, fit for a one-line message: quoted, shortened, control bytes escaped.
std::string shown(std::string_view text);
/// The first few of `names`, each `shown`.
std::string listed(std::span<const std::string> names);

/// All of `text` as a number whose decimal mark is `point`. "nan" and "inf" are numbers.
std::optional<double> parse_number(std::string_view text, char point = '.');
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Whether `text` is empty or one of the words that programs write for a missing number.
bool means_missing(std::string_view text);

}  // namespace otdist::io
