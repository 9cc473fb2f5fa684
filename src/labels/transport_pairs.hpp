#pragma once

#include <memory>

#include "labels/class_points.hpp"
#include "labels/class_transport.hpp"
#include "labels/pair_table.hpp"

namespace otdist {

/// The inner problem of `--inner exact` or `sinkhorn`, with its defaults resolved.
InnerProblem inner_problem(const Sample& a, const Sample& b, const inner::Exact& options,
                           const LabelAccuracy& accuracy);
InnerProblem inner_problem(const Sample& a, const Sample& b, const inner::Sinkhorn& options,
                           const LabelAccuracy& accuracy);

/// Collective. Points that bound the problem's W² from below. `origin` is the same for both sides.
ClassPoints bounding_points(const Sample& sample, const std::vector<double>& origin,
                            const InnerProblem& problem, const Communicator& comm);

/// The rows of a dataset, by class.
struct ClassMembers {
  /// Collective.
  ClassMembers(const Sample& sample, const Run& run);

  std::vector<std::size_t> sizes;
  ClassRows here;
  /// Whole classes, but for those too large for one thread's share of the memory: these have no
  /// rows in it.
  ClassStore store;
};

/// Transport between the classes' own rows.
std::unique_ptr<PairMethod> transport_pairs(std::shared_ptr<const ClassMembers> rows,
                                            std::shared_ptr<const ClassMembers> columns,
                                            const InnerProblem& problem, const Run& run);

}  // namespace otdist
