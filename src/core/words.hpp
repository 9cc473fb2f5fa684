#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace otdist {

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);

/// The form in which names are compared: trimmed, with A to Z in lower case.
std::string folded(std::string_view name);

/// Such as "'a', 'b' and 3 more", short enough for a one-line message.
std::string quoted_list(std::span<const std::string> names);

/// Such as "1.5 GiB".
std::string readable_bytes(double bytes);

/// The number that all of `text` spells, outer spaces aside, in any locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace otdist
