#include "io/formats/idx.hpp"

#include <bit>
#include <optional>

namespace otdist::io {
namespace {

using Kind = ValueType::Kind;

constexpr std::size_t kWord = 4;
constexpr bool kSwapped = std::endian::native != std::endian::big;

std::optional<ValueType> type_of(char code) {
  switch (code) {
    case 0x08:
      return ValueType{Kind::unsigned_integer, 1};
    case 0x09:
      return ValueType{Kind::signed_integer, 1};
    case 0x0b:
      return ValueType{Kind::signed_integer, 2, kSwapped};
    case 0x0c:
      return ValueType{Kind::signed_integer, 4, kSwapped};
    case 0x0d:
      return ValueType{Kind::real, 4, kSwapped};
    case 0x0e:
      return ValueType{Kind::real, 8, kSwapped};
    default:
      return std::nullopt;
  }
}

}  // namespace

bool starts_like_idx(std::string_view head) {
  return head.size() >= kWord && head[0] == 0 && head[1] == 0 && type_of(head[2]) && head[3] != 0;
}

PackedArray parse_idx(Bytes& bytes) {
  const std::string magic = bytes.text(0, kWord);
  if (!starts_like_idx(magic)) refuse_truncated(bytes.path());
  std::vector<std::int64_t> lengths(static_cast<unsigned char>(magic[3]));
  read_packed(bytes, kWord, {Kind::unsigned_integer, kWord, kSwapped}, {0, lengths.size()},
              lengths.data());
  return {.array = {.shape = {lengths.begin(), lengths.end()},
                    .type = type_of(magic[2]).value_or(ValueType())},
          .start = kWord * (1 + lengths.size())};
}

}  // namespace otdist::io
