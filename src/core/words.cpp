#include "core/words.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>

namespace otdist {
namespace {

constexpr std::size_t kShownBytes = 60;
constexpr std::size_t kListedNames = 12;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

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
  std::string lower(trimmed(name));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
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

std::string quoted_list(std::span<const std::string> names) {
  std::string result;
  for (const std::string& name : names.first(std::min(names.size(), kListedNames))) {
    result += (result.empty() ? "" : ", ") + shown(name);
  }
  if (names.size() > kListedNames) {
    result += fmt::format(" and {} more", names.size() - kListedNames);
  }
  return names.empty() ? "nothing" : result;
}

std::string readable_bytes(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace otdist
