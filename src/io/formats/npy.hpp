#pragma once

#include <string_view>

#include "io/packed.hpp"

namespace otdist::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The array that NumPy saved in `bytes`, without a key.
PackedArray parse_npy(Bytes& bytes);

}  // namespace otdist::io
