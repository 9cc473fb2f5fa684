#include "solver/line.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/route.hpp"
#include "parallel/threads.hpp"
#include "solver/line_sort.hpp"
#include "solver/line_staircase.hpp"

namespace otdist {
namespace {

/// All ranks' points of one sample, on rank 0.
struct Side {
  /// Collective.
  Side(const Communicator& comm, const Sample& sample)
      : route(comm, std::vector<int>(sample.rows.size(), 0)),
        points(sample.rows.size()),
        weights(route.forward(sample.weights)) {
    for (std::size_t row = 0; row < points.size(); ++row) {
      points[row] = sample.rows.visit(row, [](const auto* x) -> double { return *x; });
    }
    points = route.forward(points);
  }

  Route route;
  std::vector<double> points;
  std::vector<double> weights;
  LineSorter sorter;
  Buffer<std::int64_t> ends;
};

/// Each entry of the staircase shares a row or a column with the last, which fixes the other
/// potential.
void extend_plan(LineSolution& solution, const LineSolution::Entry& entry) {
  if (solution.plan.empty() || solution.plan.back().row == entry.row) {
    solution.potential_b[entry.column] = entry.cost - solution.potential_a[entry.row];
  } else {
    solution.potential_a[entry.row] = entry.cost - solution.potential_b[entry.column];
  }
  solution.plan.push_back(entry);
}

LineSolution solve_gathered(Side& a, Side& b, double p) {
  const LineMasses masses(a.weights, b.weights);
  parallel_for(2, [&](std::size_t task, std::size_t) {
    Side& side = task == 0 ? a : b;
    side.sorter.sort(std::span(side.points), task == 0 ? masses.a : masses.b, side.ends);
  });
  const std::size_t entries = a.points.size() + b.points.size() - 1;
  LineSolution solution;
  solution.plan.reserve(entries);
  solution.potential_a.resize(a.points.size());
  solution.potential_b.resize(b.points.size());
  double total = 0;
  double last_cost = 0;
  double variation = 0;  // Moving each step of the staircase by δ moves the total by δ times this.
  walk_staircase(a.ends, b.ends, [&](std::size_t i, std::size_t j, std::int64_t whole_mass) {
    const double mass = static_cast<double>(whole_mass) * masses.unit;
    const double cost = power_of_root(square(a.points[i] - b.points[j]), p);
    total += mass * cost;
    variation += std::abs(cost - std::exchange(last_cost, cost));
    extend_plan(solution, {a.sorter.origins()[i], b.sorter.origins()[j], mass, cost});
  });
  const double allowance =
      (2 * p + 4 + std::sqrt(static_cast<double>(entries))) * kRoundoff<double> * total +
      static_cast<double>(masses.slack) * masses.unit * (variation + last_cost);
  if (!std::isfinite(allowance)) {
    throw InputError("the cost is too large for float64; lower --p or scale the features down");
  }
  solution.cost = total > allowance ? total : 0;
  solution.bounds = {std::max(total - allowance, 0.0), total + allowance};
  return solution;
}

/// Collective. Sends each entry to the rank that holds its row.
std::vector<LineSolution::Entry> hand_out(const Communicator& comm,
                                          std::vector<LineSolution::Entry> plan,
                                          std::size_t rows_here) {
  const std::vector<std::size_t> firsts = all_gather(comm, sum_before(comm, rows_here));
  std::vector<int> holders;
  holders.reserve(plan.size());
  for (LineSolution::Entry& entry : plan) {
    const auto first = std::ranges::upper_bound(firsts, entry.row) - 1;
    holders.push_back(static_cast<int>(first - firsts.begin()));
    entry.row -= *first;
  }
  return Route(comm, holders).forward(plan);
}

}  // namespace

LineSolution solve_line(const Communicator& comm, const Sample& a, const Sample& b, double p) {
  Side side_a(comm, a);
  Side side_b(comm, b);
  LineSolution solution;
  agree_on_failure(comm, [&] {
    if (comm.rank() == 0) solution = solve_gathered(side_a, side_b, p);
  });
  broadcast(comm, solution.cost);
  broadcast(comm, solution.bounds);
  solution.plan = hand_out(comm, std::move(solution.plan), a.rows.size());
  solution.potential_a = side_a.route.backward(solution.potential_a);
  solution.potential_b = side_b.route.backward(solution.potential_b);
  return solution;
}

}  // namespace otdist
