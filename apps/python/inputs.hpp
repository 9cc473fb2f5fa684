#pragma once

#include <string>
#include <vector>

#include "otdist/io.hpp"
#include "otdist/workflows.hpp"
#include "python/call.hpp"

// From the package's `Operand`s to datasets. Call these within `Call::run`.
namespace otdist::python {

/// A stored dataset, or all of one that this process holds.
Source source_of(nb::handle operand, const ReadOptions& options, Call& call);

/// Collective. A path as it is, or else this rank's rows. The columns that are left out of those
/// are added to `ignored`.
Input input_of(nb::handle operand, const ReadOptions& options, Call& call,
               std::vector<std::string>& ignored);

}  // namespace otdist::python
