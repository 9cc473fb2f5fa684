#pragma once

#include <string>

#include "otdist/communicator.hpp"
#include "otdist/result.hpp"

namespace otdist::io {

/// Collective. Writes `json` and the result's details, if it has any, as one HDF5 file that appears
/// at `path` only when complete. Rank 0 writes the other ranks' parts, a batch at a time.
void write_result(const std::string& path, const Result& result, const std::string& json,
                  const Communicator& comm);

}  // namespace otdist::io
