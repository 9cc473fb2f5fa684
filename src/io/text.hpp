#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/words.hpp"

namespace otdist::io {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> pieces_of(std::string_view text, std::string_view separators);

/// All of `text` as a number whose decimal mark is `point`. "nan" and "inf" are numbers.
std::optional<double> parse_number(std::string_view text, char point = '.');
std::optional<std::int64_t> parse_integer(std::string_view text);
/// 1 for "true" and 0 for "false", in any case.
std::optional<double> parse_truth(std::string_view text);
/// Whether `text` is empty or one of the words that programs write for a missing number.
bool means_missing(std::string_view text);

}  // namespace otdist::io
