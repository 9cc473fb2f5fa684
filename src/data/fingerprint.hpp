#pragma once

#include <cstdint>

#include "data/sample.hpp"
#include "otdist/dataset.hpp"

// Hashes that tell whether data is as it was. They do not depend on the ranks or threads.
namespace otdist {

/// Collective. Of a checked dataset's rows, labels, weights and columns, wherever they are stored.
std::uint64_t fingerprint(const Communicator& comm, const Dataset& dataset);

/// Collective. Of which rows are in which class.
std::uint64_t fingerprint_of_classes(const Communicator& comm, const Sample& sample);

}  // namespace otdist
