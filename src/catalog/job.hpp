#pragma once

#include <array>
#include <functional>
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
  /// Collective.
  std::function<Result(const Dataset&, const Dataset&, const Context&)> compute;
};

/// Collective. Opens two stored datasets, refuses them if the job cannot fit in memory, and
/// otherwise reads and compares them.
Result compare_sources(const Job& job, const std::string& a, const std::string& b,
                       const Context& context);

}  // namespace otdist::catalog
