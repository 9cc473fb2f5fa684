#pragma once

#include <memory>

#include "io/bytes.hpp"
#include "io/file.hpp"

namespace otdist::io {

/// A CSV or TSV table, each column an array. Without `bookmarks` it goes through the whole file
/// once to count the rows.
std::unique_ptr<File> open_csv(std::unique_ptr<Bytes> bytes, const Bookmarks& bookmarks);

}  // namespace otdist::io
