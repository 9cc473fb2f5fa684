#include "io/text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>

namespace otdist::io {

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

std::optional<double> parse_number(std::string_view text, char point) {
  text = without_plus(text);
  double value = 0;
  const auto parsed = fast_float::from_chars_advanced(
      text.data(), text.data() + text.size(), value,
      fast_float::parse_options(fast_float::chars_format::general, point));
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != text.data() + text.size())
    return std::nullopt;
  return value;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return otdist::parse_number<std::int64_t>(text);
}

std::optional<double> parse_truth(std::string_view text) {
  const std::string word = folded(text);
  if (word != "true" && word != "false") return std::nullopt;
  return word == "true" ? 1 : 0;
}

bool means_missing(std::string_view text) {
  constexpr std::array<std::string_view, 11> kWords{"",     "na",   "n/a", "#n/a", "<na>", "nan",
                                                    "null", "none", "?",   "-",    "."};
  return std::ranges::find(kWords, folded(text)) != kWords.end();
}

}  // namespace otdist::io
