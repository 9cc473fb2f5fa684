#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/gromov/coupling.hpp"
#include "otdist/error.hpp"
#include "otdist/measures.hpp"
#include "parallel/checkpoint.hpp"
#include "solver/exact.hpp"

namespace otdist {
namespace {

/// Collective. The squared length of each centred row, as a dataset of one feature.
Sample lengths_of(const Communicator& comm, const Sample& sample, double unit) {
  const Vector squares = scaled(squared_distances(sample.rows, sample.mean), 1 / square(unit));
  Sample lengths{.rows = Rows(Buffer<double>(squares.begin(), squares.end()), 1),
                 .weights = sample.weights};
  measure_sample(comm, lengths);
  return lengths;
}

std::vector<MovedMass> entries_of(const SparsePlan& plan) {
  const std::vector<std::size_t>& rows = plan.matrix().rows().sample_rows;
  const std::vector<std::size_t>& columns = plan.matrix().columns().sample_rows;
  std::vector<MovedMass> entries;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = plan.pattern().row(i).begin; k < plan.pattern().row(i).end; ++k) {
      entries.push_back({rows[i], columns[plan.pattern().columns[k]], plan.masses()[k]});
    }
  }
  return entries;
}

/// The descent from the independent coupling. Every method is collective.
class Descent {
 public:
  /// `b` is no wider than `a`.
  Descent(const Sample& a, const Sample& b, double unit, const GromovOptions& options, Run& run)
      : run_(run),
        options_(options),
        u_(lengths_of(run.comm(), a, unit)),
        v_(lengths_of(run.comm(), b, unit)),
        coupling_(grams_suit(std::max(a.total_rows, b.total_rows), b.rows.width())
                      ? coupling_by_grams(run.comm(), a, b, unit)
                      : coupling_by_moments(run.comm(), a, b, unit)),
        fixed_cost_(2 * (u_.variance + square(u_.mean[0]) + v_.variance + square(v_.mean[0]) +
                         square(u_.mean[0] - v_.mean[0])) +
                    4 * coupling_->covariance_squares()),
        cost_(cost_at(u_.mean[0] * v_.mean[0])) {}

  /// Returns whether the steps ended at a minimum, and not at their limit.
  bool descend() {
    if (u_.mean[0] == 0 || v_.mean[0] == 0) return true;
    Checkpoint& checkpoint = run_.checkpoint();
    std::int64_t steps = 0;
    bool at_minimum = false;
    Vector saved;
    const auto state = std::tie(steps, at_minimum, saved);
    if (checkpoint.recall(coupling_->state_name(), state)) {
      if (!coupling_->restore(saved)) {
        throw InputError(
            "the checkpoint's descent does not fit these datasets; name another folder, or remove "
            "it");
      }
      cost_ = cost_at(coupling_->overlap());
    }
    while (!at_minimum && steps < options_.max_iterations) {
      const Transport step = steps == 0 ? first_plan() : next_plan();
      coupling_->move_to(entries_of(step.plan));
      const double cost = cost_at(coupling_->overlap());
      const double gain = steps == 0 ? kInfinity : cost_ - cost;
      if (gain > 0) cost_ = cost;
      if (!step.converged) return false;
      at_minimum = cost_ == 0 || gain <= options_.tolerance * cost_;
      ++steps;
      if (gain > 0 && checkpoint.active()) saved = coupling_->state();
      checkpoint.keep(coupling_->state_name(), state);
    }
    return at_minimum;
  }

  [[nodiscard]] double cost() const { return cost_; }

 private:
  [[nodiscard]] double cost_at(double overlap) const {
    const double cost = fixed_cost_ - 4 * overlap;
    return cost > 1e3 * kRoundoff<double> * fixed_cost_ ? cost : 0;
  }

  /// At the independent coupling M is 0, and only the lengths count.
  Transport first_plan() {
    const Communicator& comm = run_.comm();
    return solve_exact(CostMatrix::between(comm, make_cloud(comm, u_), make_cloud(comm, v_), {}),
                       {.scale = 1}, run_);
  }

  Transport next_plan() {
    const Coupling::Tangent tangent = coupling_->tangent();
    if (!spare_memory_) spare_memory_ = spare_memory(tangent.matrix, run_.context());
    return solve_exact(
        tangent.matrix,
        {.tolerance = std::min(1e-6, options_.tolerance),
         .scale = tangent.scale,
         .max_iterations = options_.max_iterations,
         .precision = tangent.matrix.is_given() ? Precision::float64 : Precision::automatic,
         .spare_memory = *spare_memory_},
        run_);
  }

  Run& run_;
  const GromovOptions& options_;
  Sample u_;
  Sample v_;
  std::unique_ptr<Coupling> coupling_;
  double fixed_cost_;  ///< The terms that no plan changes.
  double cost_;
  std::optional<std::size_t> spare_memory_;
};

}  // namespace

Result gromov(const Dataset& a, const Dataset& b, const GromovOptions& options,
              const Context& context) {
  check(options);
  Run run(context);
  PreparedPair data = prepare(a, b, options.data, {.same_width = false}, run);
  Result& result = data.result;
  const Run::Phase phase(run, "descent");
  const double spread = data.a.outer.variance + data.b.outer.variance;
  const double unit = spread > 0 ? std::sqrt(spread) : 1;
  const bool swap = data.a.outer.rows.width() < data.b.outer.rows.width();
  Descent descent(swap ? data.b.outer : data.a.outer, swap ? data.a.outer : data.b.outer, unit,
                  options, run);

  result.measure = "gromov";
  result.converged = descent.descend();
  result.cost = descent.cost() * spread * spread;
  result.distance = std::pow(descent.cost(), 0.25) * unit;
  result.notes.emplace_back(
      "The cost is a local minimum, reached from the independent coupling; the global one may be "
      "lower.");
  result.run = run.summary();
  return result;
}

}  // namespace otdist
