#pragma once

#include <memory>

#include "io/hdf5/plain_file.hpp"

namespace otdist::io {

/// A MATLAB 7.3 file is HDF5 with every array's axes reversed. This gives them as MATLAB shows
/// them.
std::unique_ptr<File> open_matlab(std::unique_ptr<hdf5::PlainFile> plain);

}  // namespace otdist::io
