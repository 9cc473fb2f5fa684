#include "io/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace otdist::io {
namespace {

constexpr std::size_t kShownBytes = 60;
constexpr std::size_t kListedNames = 12;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 5> kSpaces{" ", "\t", "\r", "\n", "\xc2\xa0"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string folded(std::string_view name) {
  std::string result(trimmed(name));
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    const std::string_view piece = trimmed(text.substr(begin, end - begin));
    if (!piece.empty()) pieces.emplace_back(piece);
    begin = end + 1;
  }
  return pieces;
}

std::optional<std::string> to_utf8(std::string_view text, const char* encoding) {
  std::string input(text);
  std::string output(text.size(), '\0');  // Neither UTF-8 nor UTF-32 grows.
  char* in = input.data();
  char* out = output.data();
  std::size_t in_left = input.size();
  std::size_t out_left = output.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  output.resize(output.size() - out_left);
  return output;
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, is_ascii) || to_utf8(text, "UTF-8").has_value();
}

std::string shown(std::string_view text) {
  std::size_t length = std::min(text.size(), kShownBytes);
  const bool valid = is_utf8(text);
  while (valid && !is_utf8(text.substr(0, length))) --length;
  std::string result = "'";
  for (const char c : text.substr(0, length)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = is_ascii(c) ? byte >= ' ' && byte != 0x7f : valid;
    result += plain ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return result + (length < text.size() ? "...'" : "'");
}

std::string listed(std::span<const std::string> names) {
  std::string result;
  for (const std::string& name : names.first(std::min(names.size(), kListedNames))) {
    result += (result.empty() ? "" : ", ") + shown(name);
  }
  if (names.size() > kListedNames) {
    result += fmt::format(" and {} more", names.size() - kListedNames);
  }
  return names.empty() ? "nothing" : result;
}

std::optional<double> parse_number(std::string_view text, char point) {
  text = without_plus(text);
  double value = 0;
  const auto parsed =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value,
                                      fast_float::parse_options(fast_float::general, point));
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != text.data() + text.size())
    return std::nullopt;
  return value;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

bool means_missing(std::string_view text) {
  constexpr std::array<std::string_view, 11> kWords{"",     "na",   "n/a", "#n/a", "<na>", "nan",
                                                    "null", "none", "?",   "-",    "."};
  return std::ranges::find(kWords, folded(text)) != kWords.end();
}

}  // namespace otdist::io
