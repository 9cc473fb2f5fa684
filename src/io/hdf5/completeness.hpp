#pragma once

#include <set>
#include <string>

#include "io/hdf5/library.hpp"

namespace otdist::io::hdf5 {

/// The path of the file that holds `object`, to which an external link may have led.
std::string file_of(hid_t object);

/// Refuses a dataset with parts that were never written, or whose virtual sources are missing:
/// HDF5 would read both as zeros and report success. Returns the files that it is read from.
std::set<std::string> check_complete(const std::string& path, const std::string& key,
                                     hid_t dataset);

/// The first row of each source of a virtual dataset, in order.
Extent virtual_source_rows(hid_t creation);

}  // namespace otdist::io::hdf5
