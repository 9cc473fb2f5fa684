#include "io/formats/npy.hpp"

#include <algorithm>
#include <bit>

#include "io/text.hpp"

namespace otdist::io {
namespace {

using Kind = ValueType::Kind;

constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20;

/// What follows `key` and its colon in the header, a Python dictionary.
std::string_view entry(const Bytes& bytes, std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) refuse_truncated(bytes.path());
  return trimmed(header.substr(colon + 1));
}

std::vector<std::size_t> parse_shape(const Bytes& bytes, std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) refuse_truncated(bytes.path());
  std::vector<std::size_t> shape;
  // Python 2 wrote long integers with an L.
  for (const std::string& axis : pieces_of(text.substr(1, close - 1), ",L")) {
    const std::int64_t length = parse_integer(axis).value_or(-1);
    if (length < 0) refuse_truncated(bytes.path());
    shape.push_back(static_cast<std::size_t>(length));
  }
  return shape;
}

/// `code` is such as "<f4": byte order, kind and size.
void parse_type(std::string_view code, PackedArray& packed) {
  Array& array = packed.array;
  const char kind = code.size() >= 2 ? code[1] : '?';
  const auto size = static_cast<std::size_t>(
      parse_integer(code.substr(std::min<std::size_t>(2, code.size()))).value_or(0));
  const bool swapped = code.starts_with(std::endian::native == std::endian::big ? '<' : '>');
  const bool number_size = std::has_single_bit(size) && size <= 8;
  if (kind == 'O') {
    array.problem = "holds pickled Python objects; save numbers, or text by array.astype(str)";
  } else if ((kind == 'U' || kind == 'S') && size > 0 && size <= kMaxTextBytes / 4) {
    packed.character_bytes = kind == 'U' ? 4 : 1;
    array.type = {Kind::text, size * packed.character_bytes, swapped};
  } else if (kind == 'f' && number_size && size > 1) {
    array.type = {Kind::real, size, swapped};
  } else if ((kind == 'i' || kind == 'u' || kind == 'b') && number_size) {
    array.type = {kind == 'i' ? Kind::signed_integer : Kind::unsigned_integer, size, swapped};
  } else {
    array.problem = "has the NumPy type " + shown(code) + "; save it by array.astype(float)";
  }
}

}  // namespace

PackedArray parse_npy(Bytes& bytes) {
  // The magic string, a major and a minor version, and the header's length in 2 or 4 bytes.
  constexpr std::size_t kLengthAt = kNpyMagic.size() + 2;
  const std::string lead = bytes.text(0, kLengthAt + 4);
  if (lead.size() < kLengthAt + 4 || !lead.starts_with(kNpyMagic)) refuse_truncated(bytes.path());
  const char version = lead[kNpyMagic.size()];
  if (version < 1 || version > 3) {
    refuse(bytes.path(), "has an unknown version of NumPy's format; save it as version 1 to 3");
  }
  const std::size_t header_at = kLengthAt + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = header_at; at-- > kLengthAt;) {
    length = length << 8 | static_cast<unsigned char>(lead[at]);
  }
  if (length > kMaxHeaderBytes) refuse_truncated(bytes.path());
  const std::string header = bytes.text(header_at, length);
  if (header.size() < length) refuse_truncated(bytes.path());

  PackedArray packed{.start = header_at + length};
  const std::string_view type = entry(bytes, header, "descr");
  if (type.starts_with('[')) {
    packed.array = {.shape = {1},
                    .problem = "is a structured array; save its fields as arrays of their own"};
    return packed;
  }
  if (type.empty()) refuse_truncated(bytes.path());
  parse_type(type.substr(1, type.find(type.front(), 1) - 1), packed);
  packed.array.shape = parse_shape(bytes, entry(bytes, header, "shape"));
  const std::string_view order = entry(bytes, header, "fortran_order");
  packed.column_major = order.starts_with("True");
  if (!packed.column_major && !order.starts_with("False")) refuse_truncated(bytes.path());
  return packed;
}

}  // namespace otdist::io
