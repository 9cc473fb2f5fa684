#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/rows.hpp"

namespace otdist {

/// The classes of a dataset, the same on every rank. Every class has rows.
struct Classes {
  std::vector<std::string> names;  ///< Numbers in numeric order, text in byte order.
  std::vector<std::size_t> sizes;
  std::vector<double> masses;

  [[nodiscard]] std::size_t count() const { return names.size(); }
};

/// This rank's rows of a dataset once they are checked, selected and preprocessed: what the
/// measures compute on. All ranks hold rows of one width and number type.
struct Sample {
  Rows rows;
  std::vector<double> weights;           ///< Positive, and summing to 1 over all ranks.
  std::vector<std::uint32_t> labels;     ///< Indices into `classes`. Empty if it has none.
  std::vector<double> targets;           ///< For regression. Otherwise empty.
  std::vector<std::int64_t> input_rows;  ///< Each row's number in the whole input.

  // The rest describes all ranks' rows.
  std::size_t total_rows = 0;
  Classes classes;
  std::vector<double> mean;
  double variance = 0;  ///< The weighted mean of |x − mean|².
};

/// Collective. Scales the weights to sum to 1, and fills `total_rows`, `mean`, `variance` and the
/// classes' sizes and masses from the rows. Equal rows give a variance of exactly 0.
void measure_sample(const Communicator& comm, Sample& sample);

}  // namespace otdist
