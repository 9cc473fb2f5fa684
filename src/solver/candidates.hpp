#pragma once

#include <memory>

#include "cost/feature_tiles.hpp"
#include "parallel/run.hpp"
#include "solver/sampler.hpp"
#include "solver/sparse_plan.hpp"

namespace otdist {

/// The dual potentials f and g, in units of cost. They stand for the plan
/// P_ij = a_i b_j exp((f_i + g_j − C_ij) / ε).
using Potentials = LineValues;

/// How much of the plan a candidate stands for.
enum class Counting : std::uint8_t {
  itself,
  /// The same at the middle of its cost's doubt. At the lower end, entries in doubt would get too
  /// much mass beside the refined ones, which shows in entropies.
  itself_unbiased,
  /// Also the entries like it that were not picked, which makes sums over candidates unbiased.
  with_its_kind,
};

/// The entries of this rank's block that a sweep picked, with their costs.
class Candidates {
 public:
  struct Entry {
    std::size_t row = 0;
    std::size_t column = 0;
    double cost = 0;
  };

  /// From a finished sampler, whose sweep ran at `epsilon` and, on the sides of the block,
  /// `potentials`.
  Candidates(const CostMatrix& matrix, const FeatureTiles& features, const Sampler& sampler,
             const Potentials& potentials, double epsilon);

  [[nodiscard]] const CostMatrix& matrix() const { return matrix_; }
  [[nodiscard]] const Pattern& pattern() const { return *pattern_; }
  /// The true cost is between `cost` and `cost + doubt`.
  [[nodiscard]] double cost(std::size_t entry) const { return costs_[entry]; }
  [[nodiscard]] double doubt(std::size_t entry) const { return doubts_[entry] * epsilon_; }
  /// The chance that the entry had of being picked.
  [[nodiscard]] double chance(std::size_t entry) const { return 1 / multiples_[entry]; }

  /// Collective. The plan on the candidates. First moves the potential of any row whose masses
  /// would overflow or all vanish, to make its best exponent 0.
  [[nodiscard]] SparsePlan weigh(Potentials& potentials, double epsilon, Counting counting) const;

  /// Takes in entries that are new, in row order, with exact costs.
  void add(std::span<const Entry> entries);

  /// Collective. Recomputes costs from the rows themselves, heaviest first, until the doubt in the
  /// cost of `plan`, which came from `weigh`, is at most `allowed`.
  void refine(const SparsePlan& plan, double allowed, Run& run);
  /// Collective.
  void refine_all(Run& run);

 private:
  void gather_picks(const Sampler& sampler, Pattern& pattern);
  void price(const FeatureTiles& features, const Sampler& sampler, const Potentials& potentials);
  void refine_if(FunctionRef<bool(std::size_t)> wanted, Run& run);

  CostMatrix matrix_;
  double epsilon_;
  std::shared_ptr<const Pattern> pattern_;
  Buffer<double> costs_;
  Buffer<float> doubts_;             ///< In units of `epsilon_`.
  Buffer<float> multiples_;          ///< 1 / chance.
  std::vector<std::int64_t> twins_;  ///< In a symmetric matrix, each row's own column, or −1.
};

}  // namespace otdist
