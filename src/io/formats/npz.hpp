#pragma once

#include <memory>

#include "io/bytes.hpp"
#include "io/file.hpp"

namespace otdist::io {

/// A zip archive of .npy files, compressed or not.
std::unique_ptr<File> open_npz(const Bytes& archive);

}  // namespace otdist::io
