#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace otdist {

/// How much a measure that solves transport between the datasets should tell of its plan. Any of
/// these fills `Result::details`. Other measures have no details, and pass the request over.
struct DetailRequest {
  bool tables = false;           ///< The values per class pair and per row.
  bool plan = false;             ///< Those, and the coupling.
  bool all_label_pairs = false;  ///< Those, with the class pairs that carry no mass.

  [[nodiscard]] bool any() const { return tables || plan || all_label_pairs; }
};

/// A class of A and a class of B, as places in the sides' `classes`.
struct ClassPair {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  double mass = 0;      ///< What the plan moves between them.
  double distance = 0;  ///< W. NaN where the measure has no label distance.
};

/// A row of A and a row of B, numbered as in the whole input.
struct PlanEntry {
  std::int64_t row = 0;
  std::int64_t column = 0;
  double mass = 0;
};

/// This rank's part of what the plan between A and B shows. Join the ranks' parts in rank order
/// for the whole; on one rank it is the whole.
struct Details {
  struct Side {
    std::vector<std::string> classes;  ///< All of them, on every rank. Empty if none are used.
    /// One for each row that this rank passed in, and NaN for the rows that took no part. The
    /// potential has a weighted mean of 0, and is high for rows that pull the datasets apart.
    std::vector<double> potential;
    /// Likewise. Over all ranks they sum to the linear cost.
    std::vector<double> cost_share;
    /// Likewise, each row's place in `classes`, or -1. Empty where `classes` is.
    std::vector<std::int32_t> row_classes;
  };
  struct Bounds {
    double lower = 0;
    double upper = 0;
  };

  std::array<Side, 2> sides;
  /// Those that carry mass, or all on request. Joined, they are ordered by `a`, then by `b`.
  std::vector<ClassPair> class_pairs;
  /// In no order. Empty unless asked for.
  std::vector<PlanEntry> plan;
  /// The plan was too dense to list, so `plan` is a random sample of its entries, weighted to have
  /// its marginals and its linear cost.
  bool plan_is_sample = false;
  /// On the cross term, each time that the solver had both. The same on every rank.
  std::vector<Bounds> history;
};

}  // namespace otdist
