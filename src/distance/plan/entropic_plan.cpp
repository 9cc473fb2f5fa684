#include "distance/plan/entropic_plan.hpp"

#include <algorithm>
#include <mutex>

#include "cost/tile_kernels.hpp"
#include "solver/search.hpp"

namespace otdist {
namespace {

constexpr std::int64_t kMostIterations = 20'000;

/// Sums the plan's mass, and its mass times its cost, along every line.
class CostSums final : public TileConsumer {
 public:
  explicit CostSums(const EntropicPlan& plan)
      : matrix_(plan.matrix),
        potentials_(matrix_.spread(plan.potentials)),
        epsilon_(plan.epsilon),
        masses_{Vector(matrix_.rows().size()), Vector(matrix_.columns().size())},
        costs_(masses_),
        column_locks_(matrix_.columns().tiles.size()) {}

  [[nodiscard]] double floor(std::size_t /*row_tile*/, std::size_t /*column_tile*/) const override {
    return -EntropicPlan::kDepth;
  }

  void take(const AnyTile& tile, std::size_t /*thread*/) override {
    std::visit([&](const auto& typed) { add(typed); }, tile);
  }

  /// Collective. Each line's weight times its mean cost.
  [[nodiscard]] LineValues shares() const {
    const LineValues masses = matrix_.collect(masses_);
    const LineValues costs = matrix_.collect(costs_);
    const auto side = [](const Vector& weights, const Vector& mass, const Vector& cost) {
      return tabulate(weights.size(), [&](std::size_t k) {
        return mass[k] > 0 ? weights[k] * std::max(cost[k], 0.0) / mass[k] : 0;
      });
    };
    return {side(matrix_.rows().piece.weights, masses.rows, costs.rows),
            side(matrix_.columns().piece.weights, masses.columns, costs.columns)};
  }

 private:
  template <class Real>
  void add(const Tile<Real>& tile) {
    const std::scoped_lock lock(column_locks_[tile.column_tile]);
    Vector powers(tile.columns.size());
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      const Real* exponents = tile.row(i);
      if (kernels::maximum(exponents, tile.padded_columns) < -EntropicPlan::kDepth) continue;
      for (std::size_t k = 0; k < powers.size(); ++k) {
        powers[k] = std::min<Real>(exponents[k], kernels::kHighestExponent);
      }
      kernels::exponentiate(powers);
      double row_mass = 0;
      double row_cost = 0;
      for (std::size_t k = 0, j = tile.columns.begin; k < powers.size(); ++k, ++j) {
        const double mass = matrix_.rows().weights[i] * matrix_.columns().weights[j] * powers[k];
        const double cost =
            mass * (potentials_.rows[i] + potentials_.columns[j] - epsilon_ * exponents[k]);
        row_mass += mass;
        row_cost += cost;
        masses_.columns[j] += mass;
        costs_.columns[j] += cost;
      }
      masses_.rows[i] += row_mass;
      costs_.rows[i] += row_cost;
    }
  }

  const CostMatrix& matrix_;
  Potentials potentials_;
  double epsilon_;
  LineValues masses_;
  LineValues costs_;
  std::vector<std::mutex> column_locks_;
};

/// Collective. The cost of each entry of `plan`, less its two `potentials`, which are pieces.
Buffer<double> reduced_costs(const SparsePlan& plan, const Potentials& potentials, Run& run) {
  const CostMatrix& matrix = plan.matrix();
  const Pattern& pattern = plan.pattern();
  const Potentials sides = matrix.spread(potentials);
  Buffer<double> costs(pattern.size());
  run.share_tasks(matrix.rows().tiles.size(), [&](std::size_t tile, std::size_t) {
    EntryReader reader(matrix);
    const Range rows = matrix.rows().tiles[tile].points;
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        const std::size_t j = pattern.columns[k];
        costs[k] = reader.cost(i, j) - sides.rows[i] - sides.columns[j];
      }
    }
  });
  return costs;
}

/// The same entries, each mass multiplied by `factor(entry)`.
template <class Factor>
SparsePlan times_entries(const SparsePlan& plan, Factor factor) {
  Buffer<double> masses(plan.masses().size());
  parallel_ranges(masses.size(), kVectorGrain, [&](Range range, std::size_t) {
    for (std::size_t k = range.begin; k < range.end; ++k) masses[k] = plan.masses()[k] * factor(k);
  });
  return {plan.matrix(), std::make_shared<const Pattern>(plan.pattern()), std::move(masses)};
}

/// Collective.
void fit_marginals(SparsePlan& plan, Run& run) {
  constexpr double kMarginalError = 1e-7;
  const CostMatrix& matrix = plan.matrix();
  IterationBudget budget(run, kMostIterations);
  LineValues factors =
      scale_to_marginals(plan, {matrix.rows().piece.weights, matrix.columns().piece.weights},
                         kMarginalError, /*max_range=*/100, budget)
          .logs;
  kernels::exponentiate(factors.rows);
  kernels::exponentiate(factors.columns);
  plan.scale(factors);
}

}  // namespace

void EntropicPlan::sweep(TileConsumer& consumer, Run& run) const {
  Sweeper(matrix, format)
      .sweep(matrix.spread(potentials), {epsilon, UnsolvedPairs::leave_out}, consumer, run);
  ++run.passes;
}

void EntropicPlan::polish(Run& run) {
  constexpr double kSteeringError = 1e-4;
  IterationBudget budget(run, kMostIterations);
  Search search(matrix, format, {potentials, epsilon, UnsolvedPairs::leave_out}, kDepth, budget);
  search.sweep(epsilon, UnsolvedPairs::leave_out, 0);
  ++run.passes;
  search.steer(kSteeringError);
  if (!search.cut_short()) potentials = search.guess.potentials;
}

Format format_for_plan(const SparsePlan& listed, double epsilon) {
  constexpr double kHarmless = 0.125;  // In an exponent.
  constexpr double kMassInDoubt = 5e-4;
  const CostMatrix& matrix = listed.matrix();
  const Block& rows = matrix.rows();
  const Block& columns = matrix.columns();
  // Below p = 2 the errors are worst where rows nearly meet, as narrow ones do all the time.
  const bool narrow = quickest_format(matrix.width()) != Format::int16;
  const auto will_do = [&](Format format) {
    const double in_doubt = sum_over(matrix.comm(), rows.size(), [&](std::size_t i) {
      const Range entries = listed.pattern().row(i);
      if (entries.size() == 0) return 0.0;
      const double* masses = listed.masses().data();
      const double* top = std::max_element(masses + entries.begin, masses + entries.end);
      const std::size_t j = listed.pattern().columns[static_cast<std::size_t>(top - masses)];
      const double squared = rows.rows.squared_distance(i, columns.rows, j);
      const double error = product_error(format, matrix.width()) *
                           (rows.squared_radii[i] + columns.squared_radii[j]);
      const double doubt = std::max(
          matrix.feature_cost(squared) - matrix.feature_cost(std::max(squared - error, 0.0)),
          narrow ? matrix.feature_cost(error) : 0);
      return rows.weights[i] * std::expm1(std::clamp(doubt / epsilon - kHarmless, 0.0, 50.0));
    });
    return in_doubt <= kMassInDoubt;
  };
  if (!narrow && will_do(Format::int16)) return Format::int16;
  return will_do(Format::float32) ? Format::float32 : Format::float64;
}

LineValues cost_shares(const EntropicPlan& plan, Run& run) {
  CostSums sums(plan);
  plan.sweep(sums, run);
  return sums.shares();
}

LineValues cost_shares(const SparsePlan& plan, Run& run) {
  const CostMatrix& matrix = plan.matrix();
  const Buffer<double> costs = reduced_costs(
      plan, {Vector(matrix.rows().piece.size()), Vector(matrix.columns().piece.size())}, run);
  return times_entries(plan, [&](std::size_t entry) { return costs[entry]; }).marginals();
}

SparsePlan sample_of(const EntropicPlan& plan, std::size_t picks, Run& run) {
  const CostMatrix& matrix = plan.matrix;
  const double floor = -2 * EntropicPlan::kDepth;
  Sweeper sweeper(matrix, plan.format);
  Sketch sketch = draw_sketch(
      sweeper, plan.potentials, {plan.epsilon, UnsolvedPairs::leave_out},
      {.picks = picks,
       .floors = {Vector(matrix.rows().size(), floor), Vector(matrix.columns().size(), floor)},
       .depth = EntropicPlan::kDepth},
      run);
  ++run.passes;
  return sketch.candidates.weigh(sketch.potentials, plan.epsilon, Counting::with_its_kind);
}

void calibrate(SparsePlan& sample, const Potentials& potentials, double linear_cost, Run& run) {
  constexpr int kMostSteps = 6;
  constexpr double kCostError = 1e-5;
  const CostMatrix& matrix = sample.matrix();
  const Buffer<double> reduced = reduced_costs(sample, potentials, run);
  const double wanted = linear_cost -
                        dot(matrix.comm(), matrix.rows().piece.weights, potentials.rows) -
                        dot(matrix.comm(), matrix.columns().piece.weights, potentials.columns);
  fit_marginals(sample, run);
  // Tilting the masses by exp(−t · cost) lowers the mean cost by about t times its variance.
  for (int step = 0; step < kMostSteps; ++step) {
    const double mean = sample.integral([&](std::size_t k) { return reduced[k]; });
    const double deviation =
        std::sqrt(sample.integral([&](std::size_t k) { return square(reduced[k] - mean); }));
    if (std::abs(mean - wanted) <= kCostError * linear_cost || deviation == 0) return;
    const double tilt = std::clamp((mean - wanted) / deviation, -0.05, 0.05) / deviation;
    sample = times_entries(sample, [&](std::size_t k) {
      return std::exp(std::clamp(tilt * (mean - reduced[k]), -1.0, 1.0));
    });
    fit_marginals(sample, run);
  }
}

}  // namespace otdist
