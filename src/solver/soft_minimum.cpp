#include "solver/soft_minimum.hpp"

#include <algorithm>

#include "cost/tile_kernels.hpp"

namespace otdist {
namespace {

/// Entries this far below their row's best change its potential too little to matter for a start.
constexpr double kDepth = 8;

/// Keeps each row's potential at its best entry so far, and the row's mass at that potential.
class RunningMinimum final : public TileConsumer {
 public:
  RunningMinimum(const CostMatrix& matrix, Vector& potentials, double epsilon)
      : matrix_(matrix),
        potentials_(potentials),
        epsilon_(epsilon),
        masses_(potentials.size()),
        rows_seen_(matrix.rows().tiles.size()) {}

  [[nodiscard]] double floor(std::size_t row_tile, std::size_t /*column_tile*/) const override {
    const bool all_seen = rows_seen_[row_tile] == matrix_.rows().tiles[row_tile].points.size();
    return all_seen ? -kDepth : -kInfinity;
  }

  void take(const AnyTile& tile, std::size_t /*thread*/) override {
    std::visit([&](const auto& typed) { add(typed); }, tile);
  }

  /// Collective.
  [[nodiscard]] Vector result() const {
    const Axis& axis = matrix_.rows().axis;
    const Vector here = tabulate(masses_.size(), [&](std::size_t i) {
      return masses_[i] > 0 ? potentials_[i] - epsilon_ * std::log(masses_[i]) : kInfinity;
    });
    const Vector least = axis.collect(here, Reduce::min);
    const Vector shared = axis.spread(least);
    const Vector masses = axis.collect(tabulate(
        here.size(), [&](std::size_t i) { return std::exp((shared[i] - here[i]) / epsilon_); }));
    return tabulate(least.size(), [&](std::size_t i) {
      return std::isfinite(least[i]) ? least[i] - epsilon_ * std::log(masses[i]) : 0;
    });
  }

 private:
  template <class Real>
  void add(const Tile<Real>& tile) {
    std::vector<Real> weights(tile.padded_columns);
    std::copy_n(&matrix_.columns().weights[tile.columns.begin], tile.columns.size(),
                weights.begin());
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      const Real top = kernels::maximum(tile.row(i), tile.padded_columns);
      const bool first = masses_[i] == 0;
      if (top < (first ? kernels::kAbsent / 2 : -kDepth)) continue;
      const Real shift = first ? top : std::max(top, Real{0});
      if (first) ++rows_seen_[tile.row_tile];
      if (!first && shift > 0) masses_[i] *= std::exp(-shift);
      potentials_[i] -= epsilon_ * shift;
      masses_[i] +=
          std::numeric_limits<double>::min() +
          kernels::weighted_exponentials(tile.row(i), weights.data(), shift, weights.size());
    }
  }

  const CostMatrix& matrix_;
  Vector& potentials_;
  double epsilon_;
  Vector masses_;
  std::vector<std::size_t> rows_seen_;
};

}  // namespace

Vector soft_minimum(const CostMatrix& matrix, Format format, const Vector& column_potentials,
                    double epsilon, UnsolvedPairs unsolved, Run& run) {
  LineValues potentials{Vector(matrix.rows().size()),
                        matrix.columns().axis.spread(column_potentials)};
  RunningMinimum minimum(matrix, potentials.rows, epsilon);
  Sweeper(matrix, format)
      .sweep(potentials, {.epsilon = epsilon, .unsolved = unsolved, .rows_move = true}, minimum,
             run);
  return minimum.result();
}

}  // namespace otdist
