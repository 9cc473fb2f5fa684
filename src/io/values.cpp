#include "io/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/halves.hpp"

namespace otdist::io {
namespace {

using Kind = ValueType::Kind;

struct Half {
  std::uint16_t bits;
};

template <class T>
T value_of(T stored) {
  return stored;
}

/// Without branches, so that a loop of them is vectorised.
float value_of(Half stored) {
  constexpr std::int32_t kExponent = 0x1f << 23;
  constexpr std::int32_t kRebias = (127 - 15) << 23;
  const std::int32_t magnitude = (stored.bits & 0x7fff) << 13;
  const std::int32_t not_finite = -static_cast<std::int32_t>(magnitude >= kExponent);
  const std::int32_t subnormal = -static_cast<std::int32_t>((magnitude & kExponent) == 0);
  // A subnormal is read with a leading one, which is then subtracted.
  const float value =
      std::bit_cast<float>(magnitude + kRebias + (not_finite & kRebias) + (subnormal & (1 << 23))) -
      std::bit_cast<float>(subnormal & std::bit_cast<std::int32_t>(0x1p-14F));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (stored.bits & 0x8000U) << 16);
}

template <class Stored, class Out>
void convert_as(const std::byte* stored, std::size_t count, Out* out) {
  std::size_t k = 0;
  if constexpr (std::is_same_v<Stored, Half> && std::is_same_v<Out, float>) {
    k = widen_halves(stored, count, out);
  }
  for (; k < count; ++k) {
    Stored value;
    std::memcpy(&value, stored + k * sizeof(Stored), sizeof(Stored));
    if constexpr (std::is_same_v<Out, std::string>) {
      out[k] = fmt::format("{}", value_of(value));
    } else {
      out[k] = static_cast<Out>(+value_of(value));
    }
  }
}

template <class... Stored, class Out>
void convert_by_size(const std::byte* stored, std::size_t bytes, std::size_t count, Out* out) {
  ((sizeof(Stored) == bytes ? convert_as<Stored>(stored, count, out) : void()), ...);
}

template <class Out>
void convert_native(const std::byte* stored, ValueType type, std::size_t count, Out* out) {
  using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
  using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
  if (type.kind == Kind::signed_integer) {
    convert_by_size<int8_t, int16_t, int32_t, int64_t>(stored, type.bytes, count, out);
  } else if (type.kind == Kind::unsigned_integer) {
    convert_by_size<uint8_t, uint16_t, uint32_t, uint64_t>(stored, type.bytes, count, out);
  } else if constexpr (!std::is_integral_v<Out>) {
    convert_by_size<Half, float, double>(stored, type.bytes, count, out);
  }
}

}  // namespace

std::string ValueType::name() const {
  if (kind == Kind::text) return "text";
  constexpr std::array kPrefixes{"int", "uint", "float"};
  return fmt::format("{}{}", kPrefixes.at(static_cast<std::size_t>(kind)), 8 * bytes);
}

Destination advanced(Destination out, std::size_t count) {
  return std::visit([&](auto* values) { return Destination(values + count); }, out);
}

std::byte* direct_target(ValueType type, Destination out) {
  return std::visit(
      [&]<class Out>(Out* values) {
        const ValueType same{std::is_integral_v<Out> ? Kind::signed_integer : Kind::real,
                             sizeof(Out)};
        return std::is_arithmetic_v<Out> && type == same ? reinterpret_cast<std::byte*>(values)
                                                         : nullptr;
      },
      out);
}

void convert_numbers(const std::byte* stored, ValueType type, std::size_t count, Destination out) {
  if (!type.swapped) {
    std::visit([&](auto* values) { convert_native(stored, type, count, values); }, out);
    return;
  }
  std::array<std::byte, 4096> native;  // NOLINT(*-member-init): each part is written, then read.
  const std::size_t step = native.size() / type.bytes;
  for (std::size_t done = 0; done < count; done += step) {
    const std::size_t part = std::min(step, count - done);
    const std::byte* source = stored + done * type.bytes;
    for (std::size_t k = 0; k < part * type.bytes; ++k) native[k] = source[k ^ (type.bytes - 1)];
    convert_numbers(native.data(), {type.kind, type.bytes}, part, advanced(out, done));
  }
}

}  // namespace otdist::io
