#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "data/prepare.hpp"
#include "otdist/comparison.hpp"

namespace otdist {

/// The rows of A and B that a measure would use, selected, preprocessed and clustered once, from
/// which smaller datasets are drawn. Draws depend on their seed and the rows' numbers alone. Each
/// is collective over the ranks that hold the population.
class Population {
 public:
  using Pair = std::array<Dataset, 2>;

  /// Collective.
  Population(const Dataset& a, const Dataset& b, const MeasureTraits& traits, Run& run);

  /// Collective. Makes this rank's rows those of all ranks of `across`.
  void join(const Communicator& across);

  /// The datasets' summaries and the notes on them.
  [[nodiscard]] const Result& description() const { return description_; }
  [[nodiscard]] const Sample& sample(std::size_t side) const { return samples_[side]; }
  [[nodiscard]] Shape shape(std::size_t side) const;
  /// What is left to apply to a draw.
  [[nodiscard]] const DataOptions& draw_options() const { return draw_options_; }

  [[nodiscard]] Dataset whole(std::size_t side) const;
  [[nodiscard]] Dataset draw(const Communicator& comm, std::size_t side, std::size_t rows,
                             std::uint64_t seed) const;
  /// Two draws of `rows` each that have no row in common.
  [[nodiscard]] Pair disjoint_draws(const Communicator& comm, std::size_t side, std::size_t rows,
                                    std::uint64_t seed) const;
  /// All rows of both, dealt anew into datasets of A's and B's sizes.
  [[nodiscard]] Pair shuffled(const Communicator& comm, std::uint64_t seed) const;

 private:
  /// For each side, which of this rank's rows. A list may be empty, for none.
  using Choice = std::array<std::vector<bool>, 2>;

  [[nodiscard]] Dataset dataset_of(const Choice& choice, std::size_t side) const;

  std::array<Sample, 2> samples_;
  std::array<Origin, 2> origins_;
  LabelUse labels_;
  bool weighted_ = false;
  Result description_;
  DataOptions draw_options_;
};

}  // namespace otdist
