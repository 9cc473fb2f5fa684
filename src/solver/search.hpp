#pragma once

#include <optional>

#include "otdist/options.hpp"
#include "solver/balance.hpp"
#include "solver/sketch.hpp"

namespace otdist {

/// For each row and each column, unless the rows are narrow.
inline constexpr std::size_t kUsualPicks = 64;

/// Potentials for a matrix, and how far to trust them.
struct Guess {
  Potentials potentials;
  /// The ε at which they were found. Finer detail in them is noise.
  double epsilon = 0;

  /// What the sweeps that found them did about label pairs.
  UnsolvedPairs unsolved = UnsolvedPairs::use_bounds;
};

/// Improves a guess by turns: a sweep sketches the plan, and the potentials are steered to the
/// optimum of that sketch. Where the candidates hold the whole plan this is column generation, and
/// where they are a sample it is Newton's method with a sampled Hessian and an exact gradient.
class Search {
 public:
  Search(const CostMatrix& matrix, Format format, Guess start, double first_depth,
         IterationBudget& budget);

  /// Collective.
  void sweep(double epsilon, UnsolvedPairs unsolved, double label_depth);

  /// Collective. Balances the sketch to a marginal error of `error`, and returns its estimate of
  /// the entropic cost.
  double steer(double error);

  /// Collective. For when steering has led astray: makes the potentials consistent with every entry
  /// at a large ε, and follows ε down towards `epsilon` with a sweep at each stage.
  void reheat(double epsilon);

  /// Whether the last step was cut short, which leaves the potentials far from any optimum.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

  /// Collective. Lowers ε towards `epsilon` on the present sketch, as long as rows share their
  /// mass among several columns.
  void sharpen(double epsilon);

  [[nodiscard]] Sweeper& sweeper() { return sweeper_; }
  [[nodiscard]] Sketch& sketch() { return *sketch_; }

  Guess guess;
  double depth;       ///< Exponents below minus this count as nothing.
  std::size_t picks;  ///< For each row and each column.

 private:
  [[nodiscard]] double hottest() const { return reach_ / 50; }
  [[nodiscard]] LineValues floors(double epsilon, UnsolvedPairs unsolved);
  /// Balances at `epsilon` by way of larger ones, starting from the guess's: potentials move in
  /// steps of a few ε, so long ways are gone at high temperature.
  Balanced anneal(double epsilon, const LineValues& targets, double error);

  Sweeper sweeper_;

  IterationBudget& budget_;
  std::optional<Sketch> sketch_;
  std::uint64_t sweeps_ = 0;
  bool cut_short_ = false;
  double farthest_ = 0;  ///< No two optimal potentials differ by more.
  double reach_ = 0;  ///< How far potentials may move on one sketch. Grows when that is too little.
};

/// The quickest format that is likely to do for steering at `epsilon`.
Format steering_format(const CostMatrix& matrix, double epsilon, Precision precision);

}  // namespace otdist
