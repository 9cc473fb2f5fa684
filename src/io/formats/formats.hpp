#pragma once

#include <memory>
#include <string>

#include "io/file.hpp"

namespace otdist::io {

enum class Format : std::uint8_t { hdf5, matlab, npz, npy, idx, text, other };

/// Tells the format by content, looking inside gzip.
Format format_of(const std::string& path);

/// Opens a file of any format, or refuses it. `bookmarks` are those of an earlier opening.
std::unique_ptr<File> open_file(const std::string& path, const Bookmarks& bookmarks = {});

}  // namespace otdist::io
