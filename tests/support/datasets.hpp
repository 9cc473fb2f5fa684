#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "otdist/communicator.hpp"
#include "otdist/dataset.hpp"
#include "support/world.hpp"

namespace otdist::testing {

/// Gaussian classes, each with its own centre and its own deviation along every axis.
struct Mixture {
  std::size_t rows = 60;
  std::size_t width = 4;
  std::size_t classes = 3;  ///< Row i has label i mod `classes`. 0 gives no labels.
  std::uint64_t seed = 0;
  double separation = 2;  ///< The deviation of the centres. That within a class is about 1.
  double shift = 0;       ///< Added to every value.
  double scale = 1;       ///< Multiplies every value, before the shift.
  bool weighted = false;
  bool doubles = true;
};

/// The whole dataset, the same on every rank.
Dataset mixture(const Mixture& recipe);

/// The given rows of `whole`, in the given order.
Dataset rows_of(const Dataset& whole, const std::vector<std::size_t>& rows);

/// The rows of `whole`, the last one first.
Dataset reversed(const Dataset& whole);

/// This rank's rows of `whole`. Shares are uneven, and ranks 1, 4, ... of three or more get none.
Dataset share_of(const Dataset& whole, const Communicator& comm = world());

/// The features, row by row.
std::vector<double> values_of(const Dataset& dataset);

}  // namespace otdist::testing
