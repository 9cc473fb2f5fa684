#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace otdist {

/// Without outer spaces, tabs, line ends and no-break spaces.
std::string_view trimmed(std::string_view text);

/// The form in which names are compared: trimmed, with A to Z in lower case.
std::string folded(std::string_view name);

/// `text` as UTF-8, or nothing if it is not valid in `encoding`, an iconv name.
std::optional<std::string> to_utf8(std::string_view text, const char* encoding);
bool is_utf8(std::string_view text);

/// Text from a file, fit for a one-line message: quoted, shortened, control bytes escaped.
std::string shown(std::string_view text);

/// The first few of `names`, each `shown`: "'a', 'b' and 3 more".
std::string quoted_list(std::span<const std::string> names);

/// Such as "1.5 GiB".
std::string readable_bytes(double bytes);

/// Without the plus sign of a number, which `from_chars` does not take.
inline std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// The number that all of `text` spells, outer spaces aside, in any locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = without_plus(trimmed(text));
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace otdist
