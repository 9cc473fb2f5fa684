#pragma once

#include <cstddef>
#include <vector>

#include "data/rows.hpp"

namespace otdist {

/// Coordinates in which rows lie within the unit ball, so that neither an offset nor the units of
/// the features cost float32 any digits or range.
struct Frame {
  std::vector<double> centre;
  double unit = 1;

  /// Collective. The tightest around `centre` that holds all ranks' rows of each of `sets`.
  static Frame around(const Communicator& comm, std::vector<double> centre,
                      std::initializer_list<const Rows*> sets);

  /// out = (row − centre) / unit.
  template <class Real>
  void place(const Rows& rows, std::size_t row, Real* out) const {
    rows.centred(row, centre.data(), 1 / unit, out);
  }
};

}  // namespace otdist
