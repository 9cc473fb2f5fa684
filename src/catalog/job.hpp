#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "catalog/binder.hpp"
#include "catalog/memory_needs.hpp"
#include "otdist/io.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"

namespace otdist::catalog {

/// A measure with its options parsed and checked.
struct Job {
  std::vector<Option> options;
  std::array<ReadOptions, 2> read;
  Preprocess preprocess = Preprocess::none;
  MemoryNeed memory_need;
  DetailRequest details_offered;  ///< The most that its results can hold.
  /// Collective.
  std::function<Result(const Dataset&, const Dataset&, const Context&)> compute;
};

/// Collective. Refuses any of the `outputs` that cannot be written, or is a file of `source`.
void check_outputs(std::span<const std::string> outputs, const Source& source,
                   const Communicator& comm);

/// Collective. Opens two stored datasets, refuses them if the job cannot fit in memory or could not
/// write its `outputs`, and otherwise reads and compares them.
Result compare_sources(const Job& job, const std::string& a, const std::string& b,
                       const Context& context, std::span<const std::string> outputs = {});

}  // namespace otdist::catalog
