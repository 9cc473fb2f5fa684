#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/binder.hpp"
#include "catalog/memory_needs.hpp"
#include "otdist/workflows.hpp"

namespace otdist::catalog {

/// A measure with its options parsed and checked.
struct Job : Comparison {
  std::vector<Option> options;
  DetailRequest details_offered;  ///< The most that its results can hold.
  bool random = false;            ///< Whether the seed plays a part in one comparison.
  /// The columns, folded, that were already left out of the inputs that come as rows in memory.
  std::vector<std::string> ignored_in_memory;
};

/// Collective. Opens two datasets, refuses them if the job cannot fit in memory or could not
/// write its `outputs`, and otherwise reads and compares them.
Result compare_sources(const Job& job, const Input& a, const Input& b, const Context& context,
                       std::span<const std::string> outputs = {});

}  // namespace otdist::catalog
