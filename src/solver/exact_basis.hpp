#pragma once

#include <cstdint>
#include <vector>

#include "solver/candidates.hpp"
#include "solver/scaling.hpp"
#include "solver/simplex.hpp"

namespace otdist {

/// An entry of this rank's block.
struct BlockEntry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  double cost = 0;
};

/// Collective. Fills in the entries' costs, in float64, after solving their label pairs.
void read_costs(const CostMatrix& matrix, std::vector<BlockEntry>& entries, Run& run);

/// Numbers for all ranks' rows and then all their columns, each in rank order.
class LineNumbers {
 public:
  /// Collective.
  explicit LineNumbers(const CostMatrix& matrix);

  [[nodiscard]] NetworkSimplex::Arc arc_of(const BlockEntry& entry) const {
    return {rows_[entry.row], columns_[entry.column], entry.cost};
  }
  /// This rank's pieces of a vector with a value for every line.
  [[nodiscard]] LineValues pieces_of(const Vector& all) const;
  /// This rank's block of a whole plan.
  [[nodiscard]] SparsePlan block_of(std::vector<NetworkSimplex::Flow> flows) const;

  /// Of this rank's pieces.
  const std::size_t first_row;
  const std::size_t first_column;

 private:
  CostMatrix matrix_;
  std::vector<std::uint32_t> rows_;  ///< On the sides of the block.
  std::vector<std::uint32_t> columns_;
};

/// The best plan on the entries that the ranks have put forward. The simplex runs on rank 0, on a
/// few entries per line. Every method that is not a plain accessor is collective.
class Basis {
 public:
  /// Starts by filling `entries` greedily, highest `priorities` first.
  Basis(const CostMatrix& matrix, const std::vector<BlockEntry>& entries,
        const std::vector<float>& priorities);

  /// Keeps every potential from rising more than `radius` above `centre`, which is in pieces.
  void confine(const Potentials& centre, double radius);
  /// Returns whether any rank had entries.
  bool add(const std::vector<BlockEntry>& entries);
  /// Pivots until no entry so far gains more than `slack`, or the budget is spent.
  void optimise(double slack, IterationBudget& budget);

  /// Pieces, as of the last `optimise`.
  [[nodiscard]] const Potentials& potentials() const { return potentials_; }
  [[nodiscard]] std::size_t pivots() const { return state_.pivots; }
  /// Whether the plan has the weights, but for their rounding.
  [[nodiscard]] bool complete() const { return state_.complete; }

  /// The plan's cost, without that of the mass it leaves unmatched.
  [[nodiscard]] double cost() const { return state_.cost; }
  [[nodiscard]] SparsePlan plan() const;

 private:
  struct State {
    double cost = 0;
    bool complete = false;
    std::size_t pivots = 0;
  };

  [[nodiscard]] std::vector<NetworkSimplex::Arc> join_arcs(
      const std::vector<BlockEntry>& entries) const;

  CostMatrix matrix_;
  LineNumbers numbers_;
  NetworkSimplex simplex_;
  State state_;
  Potentials potentials_;
};

}  // namespace otdist
