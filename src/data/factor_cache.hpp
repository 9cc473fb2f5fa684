#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <vector>

#include "core/function_ref.hpp"
#include "data/class_store.hpp"
#include "data/solved_pairs.hpp"

namespace otdist {

/// The factors of a dataset's classes that have more rows than features: the costly part of its
/// statistics, and one that does not depend on the other dataset.
struct CompressedClasses {
  ClassStore factors;
  std::vector<double> slacks;           ///< This rank's part of each class's.
  std::shared_ptr<SolvedPairs> solved;  ///< Null unless they are in a cache.
};

/// Keeps those between runs on one communicator. They are found by a hash of the rows, labels and
/// weights, so whatever a pair does to a dataset first, such as standardizing it, is heeded. On one
/// rank, threads may share it.
class FactorCache {
 public:
  /// Past `capacity` bytes on any rank, the factors that were used longest ago go.
  explicit FactorCache(double capacity) : capacity_(capacity) {}

  /// Collective.
  CompressedClasses find_or_make(const Communicator& comm, const Sample& sample,
                                 double relative_slack, FunctionRef<CompressedClasses()> make);

 private:
  struct Entry {
    std::size_t key;
    double bytes;
    CompressedClasses classes;
  };

  double capacity_;
  double bytes_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The most recently used first.
};

}  // namespace otdist
