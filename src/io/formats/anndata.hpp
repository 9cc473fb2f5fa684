#pragma once

#include <memory>

#include "io/hdf5/plain_file.hpp"

namespace otdist::io {

/// Whether `plain` is an AnnData file of any version, or holds a sparse matrix as they do.
bool has_anndata_elements(hdf5::PlainFile& plain);

/// Gives each sparse matrix, categorical column and nullable column as one array.
std::unique_ptr<File> open_anndata(std::unique_ptr<hdf5::PlainFile> plain);

}  // namespace otdist::io
