#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/interval.hpp"
#include "data/class_factors.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// The bounds on W^p end at most min(relative · W^p, absolute) apart, or else as close as float64
/// can bring them.
struct BuresOptions {
  double p = 2;
  double relative = 0;
  double absolute = 0;
  Precision precision = Precision::automatic;
  MatrixRoot root = MatrixRoot::eigen;

  /// The slack that factors may have, for `ClassFactors`.
  [[nodiscard]] double relative_slack() const;
};

struct FactorPair {
  const Factor* first;
  const Factor* second;
};

/// The squared Wasserstein distance between Gaussians, |μ − μ'|² + |F|² + |F'|² − 2·|F·F'ᵀ|₁, whose
/// last norm is the sum of the singular values. Each pair gets the cheapest method that is accurate
/// enough for it. An instance holds one thread's work space, and knows factors by their addresses:
/// they must outlive it.
class BuresSolver {
 public:
  explicit BuresSolver(const BuresOptions& options);
  BuresSolver(BuresSolver&&) noexcept;
  BuresSolver& operator=(BuresSolver&&) noexcept;
  ~BuresSolver();

  /// Bounds on W² for each of `pairs`. Fastest with many, where neighbours share their `first`.
  void solve(std::span<const FactorPair> pairs, std::span<Interval> squared);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

/// Roughly the nanoseconds that a pair of factors of these ranks takes.
double bures_cost(std::size_t rank, std::size_t other_rank, std::size_t width);

}  // namespace otdist
