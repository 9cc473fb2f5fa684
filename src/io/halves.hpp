#pragma once

#include <cstddef>

namespace otdist::io {

/// Widens as many of `count` float16 values as the processor's own instruction takes, and returns
/// that number. The caller does the rest.
std::size_t widen_halves(const std::byte* stored, std::size_t count, float* out);

}  // namespace otdist::io
