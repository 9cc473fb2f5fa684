#pragma once

#include <string_view>

#include "io/packed.hpp"

// The format of MNIST: two zero bytes, a type, the number of axes, their lengths and the values,
// all big-endian.
namespace otdist::io {

bool starts_like_idx(std::string_view head);
/// The array in `bytes`, without a key.
PackedArray parse_idx(Bytes& bytes);

}  // namespace otdist::io
