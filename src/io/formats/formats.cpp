#include "io/formats/formats.hpp"

#include "io/hdf5/plain_file.hpp"

namespace otdist::io {

Format format_of(const std::string& path) {
  return open_plain(path)->text(0, 4) == "\x89HDF" ? Format::hdf5 : Format::other;
}

std::unique_ptr<File> open_file(const std::string& path, const Bookmarks& /*bookmarks*/) {
  return std::make_unique<hdf5::PlainFile>(open_plain(path));
}

}  // namespace otdist::io
