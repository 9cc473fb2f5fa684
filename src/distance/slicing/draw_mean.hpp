#pragma once

#include <cstddef>
#include <tuple>

#include "otdist/result.hpp"

namespace otdist {

/// The running mean and spread of distance^p over draws. It is all the state of a sliced measure:
/// the next draw is number `draws()`.
class DrawMean {
 public:
  explicit DrawMean(double p) : p_(p) {}

  void add(double distance);
  [[nodiscard]] std::size_t draws() const { return draws_; }

  /// Sets `cost`, `distance` and, from two draws on, `standard_error`. Throws `InputError` if the
  /// cost is past the range of float64.
  void report(Result& result) const;

  /// What a checkpoint keeps of it.
  auto state() { return std::tie(draws_, largest_, mean_, squared_deviations_); }

 private:
  double p_;
  std::size_t draws_ = 0;
  // The sums are of (distance / largest)^p, which cannot overflow.
  double largest_ = 0;
  double mean_ = 0;
  double squared_deviations_ = 0;
};

/// Adds a note if the standard error is missing, or so large that the cost means little.
void note_sampling_error(Result& result);

}  // namespace otdist
