#pragma once

#include <string>

#include "io/hdf5/library.hpp"
#include "io/values.hpp"

namespace otdist::io::hdf5 {

/// The shape of one chunk, or nothing where the dataset is not chunked.
Extent chunk_extent(hid_t creation);

/// Whether `read_chunks` knows the filters of a dataset: shuffle, then gzip or LZF, or fewer.
bool can_read_chunks(hid_t creation);

/// Reads the box of `count` numbers from `start`. HDF5 only fetches the chunks, for it would
/// inflate them on one thread. The caller must not hold a `Lock`.
void read_chunks(const std::string& path, hid_t dataset, ValueType type, const Extent& start,
                 const Extent& count, Destination out);

}  // namespace otdist::io::hdf5
