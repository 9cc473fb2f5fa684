#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "otdist/options.hpp"

// The types that options have: each is read from text, and turned into a `Value` for reports.
namespace otdist::catalog {

/// Empty for an option that is off, or whose default depends on the data.
using Value =
    std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string,
                 std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>>;

/// An amount of memory, written such as 512M or 1.5GB. Units are powers of 1024.
struct Bytes {
  std::size_t count = 0;
};

/// Thrown by `parse`.
struct NotA {
  std::string expected;  ///< Such as "a whole number".
};

void parse(std::string_view text, double& value);
void parse(std::string_view text, int& value);
void parse(std::string_view text, std::int64_t& value);
void parse(std::string_view text, std::uint64_t& value);
void parse(std::string_view text, std::string& value);
/// Items are separated by commas. `\,` is a comma within one.
void parse(std::string_view text, std::vector<std::string>& value);
void parse(std::string_view text, std::vector<std::int64_t>& value);
void parse(std::string_view text, std::array<double, 3>& value);
void parse(std::string_view text, Clustering& value);
void parse(std::string_view text, Bytes& value);

template <class T>
void parse(std::string_view text, std::optional<T>& value) {
  parse(text, value.emplace(T{}));
}

inline Value value_of(double value) { return value; }
inline Value value_of(int value) { return std::int64_t{value}; }
inline Value value_of(std::int64_t value) { return value; }
inline Value value_of(std::uint64_t value) { return value; }
inline Value value_of(const std::string& value) { return value.empty() ? Value() : value; }
Value value_of(const std::vector<std::string>& value);
inline Value value_of(const std::vector<std::int64_t>& value) {
  return value.empty() ? Value() : value;
}
Value value_of(const std::array<double, 3>& value);
Value value_of(const Clustering& value);
inline Value value_of(Bytes value) { return std::uint64_t{value.count}; }

template <class T>
Value value_of(const std::optional<T>& value) {
  return value ? value_of(*value) : Value();
}

/// As a user would type it.
std::string text_of(const Value& value);

}  // namespace otdist::catalog
