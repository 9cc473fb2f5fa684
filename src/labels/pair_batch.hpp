#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "labels/pair_table.hpp"

namespace otdist {

/// Label pairs whose classes a rank fetches at one time.
struct PairBatch {
  std::vector<std::uint32_t> rows;  ///< The distinct labels on each side.
  std::vector<std::uint32_t> columns;
  std::vector<LabelPair> places;  ///< Each pair, by its places in those lists.
  std::vector<Range> tasks;       ///< Of `places`, in the order that threads should take them.
};

struct BatchLimits {
  std::size_t bytes = 0;    ///< Of the classes.
  double cost = kInfinity;  ///< As `PairMethod::cost` counts it.
};

/// The first of `pairs`, up to the limits. Very large classes still come in enough pairs for the
/// threads. `row_bytes` and `column_bytes` are those of `PairMethod::bytes`.
PairBatch next_batch(std::span<const LabelPair> pairs, const PairMethod& method,
                     const std::vector<std::size_t>& row_bytes,
                     const std::vector<std::size_t>& column_bytes, BatchLimits limits);

}  // namespace otdist
