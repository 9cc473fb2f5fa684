#pragma once

#include <optional>
#include <vector>

#include "cost/cloud.hpp"
#include "data/class_store.hpp"
#include "labels/label_distances.hpp"
#include "solver/dense/exact.hpp"

namespace otdist {

/// Transport between the rows of two classes, whose cost is W^q.
struct InnerProblem {
  double q = 2;
  double epsilon = 0;  ///< 0 for exact transport.
  bool debias = false;
  LabelAccuracy accuracy;
};

/// A class laid out for the solvers.
struct ClassCloud {
  Cloud cloud;
  Interval self_term;  ///< Where the problem debiases.
};

/// Collective over the ranks of `run`, as is `transport_between`. Each gives its own rows of the
/// class, a group of `classes`.
ClassCloud lay_out_class(const ClassRows& classes, std::size_t group, const InnerProblem& problem,
                         Run& run);

/// Bounds on W².
Interval transport_between(const ClassCloud& a, const ClassCloud& b, const InnerProblem& problem,
                           Run& run);

/// Solves small pairs directly from their rows. An instance holds one thread's work space.
class SmallPairSolver {
 public:
  /// The rows of one class.
  struct Group {
    const ClassRows& classes;
    Range range;
  };

  static bool suits(const InnerProblem& problem, std::size_t rows, std::size_t columns,
                    std::size_t width);

  /// Bounds on W². None if the pair does not suit, or they came out too far apart.
  std::optional<Interval> solve(Group a, Group b, const InnerProblem& problem);

 private:
  Interval term(Group a, Group b, double q, double epsilon);

  DenseExactSolver exact_;
  std::vector<double> costs_;
};

}  // namespace otdist
