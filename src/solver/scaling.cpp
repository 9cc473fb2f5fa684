#include "solver/scaling.hpp"

#include <algorithm>

#include "cost/tile_kernels.hpp"
#include "solver/preconditioner.hpp"

namespace otdist {
namespace {

Vector exponentials(Vector logs) {
  kernels::exponentiate(logs);
  return logs;
}

Vector logarithms(const Vector& x) {
  return tabulate(x.size(), [&](std::size_t k) { return std::log(x[k]); });
}

constexpr int kMostLightSteps = 8;

/// Collective. Lines too light to count in the error must still be about right, or the next sweep
/// will find them flooded.
bool has_stray_line(const Communicator& comm, const Vector& masses, const Vector& targets) {
  return sum_over(comm, masses.size(), [&](std::size_t k) {
           return std::abs(masses[k] / targets[k] - 1) > 0.2 ? 1 : 0;
         }) > 0;
}

/// Sinkhorn steps, and Newton steps on the semi-dual for the slow modes that Sinkhorn leaves: long
/// waves in low dimension, and weakly linked clusters. The rows always have their target.
template <class Plan>
class NewtonScaling {
 public:
  NewtonScaling(const Plan& plan, const LineValues& targets, IterationBudget& budget)
      : plan_(plan), comm_(plan.comm()), targets_(targets), budget_(budget) {
    move_to(point_at(Vector(targets.columns.size())));
  }

  Scaling solve(double goal, double max_range) {
    constexpr int kPatience = 12;
    double range = 0;
    double least_error = error_;
    for (int idle = 0; error_ > goal && range <= max_range && idle < kPatience; ++idle) {
      const double before = error_;
      if (!budget_.take()) break;
      sinkhorn_step();
      if (error_ > goal && error_ > 0.6 * before) newton_step(goal);
      range = range_of(comm_, at_.logs);
      if (error_ < 0.9 * least_error) {
        least_error = error_;
        idle = 0;
      }
    }
    for (int step = 0; step < kMostLightSteps && range <= max_range &&
                       has_stray_line(comm_, masses_, targets_.columns) && budget_.take();
         ++step) {
      sinkhorn_step();
    }
    return {{logarithms(row_factors_), std::move(at_.logs)}, error_, range};
  }

 private:
  struct Point {
    Vector logs;
    Vector factors;
    Vector row_sums;  ///< Before the rows are scaled.
  };

  [[nodiscard]] Point point_at(Vector logs) const {
    Vector factors = exponentials(logs);
    Vector row_sums = plan_.times(factors);
    return {std::move(logs), std::move(factors), std::move(row_sums)};
  }

  void move_to(Point point) {
    at_ = std::move(point);
    row_factors_ = quotient(targets_.rows, at_.row_sums);
    masses_ = product(at_.factors, plan_.transposed_times(row_factors_));
    error_ = deviation(comm_, masses_, targets_.columns);
  }

  void sinkhorn_step() {
    move_to(point_at(added(at_.logs, 1, logarithms(quotient(targets_.columns, masses_)))));
  }

  /// Solves (H + D) · step = gradient by preconditioned conjugate gradients. H is a graph
  /// Laplacian, so with D = |gradient| / radius no part of the step exceeds the radius, and the
  /// damping fades as the gradient does. Its floor keeps clusters whose imbalance is within the
  /// goal from drifting.
  Vector newton_direction(const Vector& gradient, double goal) {
    const std::size_t size = gradient.size();
    const Vector& factors = at_.factors;
    const Vector row_weights = quotient(row_factors_, at_.row_sums);
    const Vector damping = tabulate(size, [&](std::size_t j) {
      return (std::abs(gradient[j]) + std::max(0.5 * goal, 1e-11) * masses_[j]) / budget_.radius;
    });
    const Vector diagonal = added(masses_, 1, damping);
    const Vector overlaps = plan_.gram_diagonal(row_weights);
    const Vector own = tabulate(
        size, [&](std::size_t j) { return diagonal[j] - square(factors[j]) * overlaps[j]; });
    if (budget_.ill_conditioned) {
      preconditioner_.strengthen(
          plan_, {row_factors_, factors, at_.logs, row_weights, own, damping}, last_iterations_);
    }
    const auto precondition = [&](const Vector& residual) {
      return preconditioner_.apply(residual, own);
    };

    const double enough = std::max(goal / 2, error_ * std::min(0.15, 3 * std::sqrt(error_)));
    Vector step(size);
    Vector residual = gradient;
    Vector direction = precondition(residual);
    double energy = dot(comm_, residual, direction);
    const int limit = preconditioner_.patience();
    int iteration = 0;
    for (; iteration < limit && budget_.take(); ++iteration) {
      Vector image = plan_.gram_times(row_weights, product(factors, direction));
      const double curvature = sum_over(comm_, size, [&](std::size_t j) {
        image[j] = diagonal[j] * direction[j] - factors[j] * image[j];
        return image[j] * direction[j];
      });
      if (!(curvature > 0)) break;
      const double length = energy / curvature;
      const double left = sum_over(comm_, size, [&](std::size_t j) {
        step[j] += length * direction[j];
        residual[j] -= length * image[j];
        return std::abs(residual[j]);
      });
      if (left <= enough) break;
      const Vector preconditioned = precondition(residual);
      const double next = dot(comm_, residual, preconditioned);
      direction = added(preconditioned, next / energy, direction);
      energy = next;
    }
    if (iteration == limit) budget_.ill_conditioned = true;
    last_iterations_ = iteration;
    for (double& part : step) part = std::clamp(part, -2 * budget_.radius, 2 * budget_.radius);
    return step;
  }

  void newton_step(double goal) {
    const Vector gradient = added(targets_.columns, -1, masses_);
    const Vector step = newton_direction(gradient, goal);
    const double slope = dot(comm_, gradient, step);
    const double linear_gain = dot(comm_, targets_.columns, step);
    for (int halvings = 0; halvings < 6; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      Point point = point_at(added(at_.logs, length, step));
      const double gain =
          length * linear_gain - sum_over(comm_, targets_.rows.size(), [&](std::size_t i) {
            return targets_.rows[i] * std::log(point.row_sums[i] / at_.row_sums[i]);
          });
      // A gain this small is lost in rounding, where Newton's model is as good as exact.
      if (gain < 0.1 * length * slope && slope > 1e-13) continue;
      const bool as_foreseen = halvings == 0 && gain > 0.45 * slope;
      budget_.radius = std::clamp(budget_.radius * (as_foreseen ? 2 : 0.7 * length), 0.25, 16.0);
      move_to(std::move(point));
      return;
    }
    budget_.radius = 0.25;
  }

  const Plan& plan_;
  const Communicator& comm_;
  const LineValues& targets_;
  IterationBudget& budget_;
  Point at_;
  Vector row_factors_;
  Vector masses_;  ///< Of the columns.
  double error_ = 0;

  Preconditioner<Plan> preconditioner_;
  int last_iterations_ = 0;  ///< Of conjugate gradients.
};

/// A symmetric plan has no slow modes once the two Sinkhorn steps are averaged.
Scaling scale_symmetric(const SparsePlan& plan, const Vector& targets, double goal,
                        IterationBudget& budget) {
  const Communicator& comm = plan.matrix().comm();
  Vector factors(targets.size(), 1);
  for (int iteration = 0;; ++iteration) {
    const Vector masses = product(factors, plan.times(factors));
    const double error = deviation(comm, masses, targets);
    const bool done =
        error <= goal && (iteration >= kMostLightSteps || !has_stray_line(comm, masses, targets));
    if (done || iteration == 200 || !budget.take()) {
      const Vector logs = logarithms(factors);
      return {{logs, logs}, error, range_of(comm, logs)};
    }
    factors = tabulate(factors.size(), [&](std::size_t k) {
      return factors[k] * std::sqrt(targets[k] / masses[k]);
    });
  }
}

}  // namespace

double range_of(const Communicator& comm, const Vector& values) {
  std::array<double, 2> tops = {-kInfinity, -kInfinity};
  for (const double value : values) tops = {std::max(tops[0], value), std::max(tops[1], -value)};
  all_reduce(comm, tops, Reduce::max);
  return tops[0] + tops[1];
}

Scaling scale_to_marginals(const SparsePlan& plan, const LineValues& targets, double goal,
                           double max_range, IterationBudget& budget) {
  if (plan.matrix().symmetric()) return scale_symmetric(plan, targets.rows, goal, budget);
  return NewtonScaling(plan, targets, budget).solve(goal, max_range);
}

Scaling scale_to_marginals(const DensePlan& plan, const LineValues& targets, double goal,
                           double max_range, IterationBudget& budget) {
  return NewtonScaling(plan, targets, budget).solve(goal, max_range);
}

}  // namespace otdist
