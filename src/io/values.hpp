#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

namespace otdist::io {

/// How one value is stored.
struct ValueType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, real, text };

  Kind kind = Kind::real;
  std::size_t bytes = sizeof(double);  ///< For numbers 1, 2, 4 or 8; reals have at least 2.
  bool swapped = false;                ///< Its byte order is not this machine's.

  [[nodiscard]] bool is_number() const { return kind != Kind::text; }
  [[nodiscard]] bool fits_float() const { return bytes <= (kind == Kind::real ? 4U : 2U); }
  /// Such as "uint8".
  [[nodiscard]] std::string name() const;
  bool operator==(const ValueType&) const = default;
};

/// Where values that are read go. Numbers go to any of them, reals not to integers, and text only
/// to strings.
using Destination = std::variant<float*, double*, std::int64_t*, std::string*>;

Destination advanced(Destination out, std::size_t count);

/// The memory of `out` if numbers of `type` can be copied there as they are, else null.
std::byte* direct_target(ValueType type, Destination out);

/// Converts `count` stored numbers, which need not be aligned.
void convert_numbers(const std::byte* stored, ValueType type, std::size_t count, Destination out);

}  // namespace otdist::io
