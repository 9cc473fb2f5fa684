#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "data/sample.hpp"
#include "otdist/dataset.hpp"
#include "otdist/label_use.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// Whether a dataset's own labels play a part, in the measure or in choosing its rows.
bool reads_labels(LabelUse use, const DataOptions::Side& options);

struct Needs {
  LabelUse labels = LabelUse::none;
  bool same_width = true;
};

struct Prepared {
  /// Every selected row, for class statistics.
  Sample all;
  /// The rows of the outer problem: `all`, unless `max_samples` asks for fewer. It keeps the class
  /// indices of `all`, so here a class may be without rows.
  Sample outer;
};

struct PreparedPair {
  Prepared a;
  Prepared b;
  /// With `datasets` and `notes` filled in, for the measure to complete.
  Result result;
};

/// Collective. The one way in for every measure: checks both datasets, then matches their
/// columns, and selects, preprocesses, clusters and samples their rows.
PreparedPair prepare(const Dataset& a, const Dataset& b, const DataOptions& options, Needs needs,
                     Run& run);

}  // namespace otdist
