#include "solver/dense/entropic.hpp"

#include "solver/rounding.hpp"

namespace otdist {
namespace {

constexpr double kFirstEpsilonPerScale = 1.0 / 32;
constexpr double kCooling = 4;
constexpr double kStageError = 0.02;
/// How far the columns' exponents may move apart before the plan is weighed anew.
constexpr double kMaxRange = 100;
constexpr int kMostRounds = 12;

}  // namespace

DenseEntropic::DenseEntropic(const DenseMatrix& costs, LineValues weights, double scale,
                             IterationBudget& budget)
    : costs_(costs),
      weights_(std::move(weights)),
      scale_(scale),
      budget_(budget),
      plan_(costs.rows(), costs.columns()),
      // The answer at an infinite ε.
      potentials_{.columns = weighted_rows(costs, weights_.rows)} {}

void DenseEntropic::weigh() {
  plan_.weigh(costs_, weights_, epsilon_, potentials_);
  weighed_ = true;
}

const DensePlan& DenseEntropic::plan() {
  if (!weighed_) weigh();
  return plan_;
}

const LineValues& DenseEntropic::potentials() {
  if (!weighed_) weigh();
  return potentials_;
}

double DenseEntropic::balance(double error) {
  for (int round = 0; round < kMostRounds; ++round) {
    const Scaling scaling = scale_to_marginals(plan(), weights_, error, kMaxRange, budget_);
    potentials_.columns = added(potentials_.columns, epsilon_, scaling.logs.columns);
    weighed_ = false;
    if (scaling.range <= kMaxRange) return error_ = scaling.error;
  }
  return error_ = kInfinity;
}

void DenseEntropic::cool_towards(double epsilon) {
  const double next = std::min(epsilon_ / kCooling, kFirstEpsilonPerScale * scale_);
  epsilon_ = next < 1.5 * epsilon ? epsilon : next;
  weighed_ = false;
  balance(kStageError);
}

bool DenseEntropic::try_cold_start(double epsilon) {
  LineValues level{.columns = Vector(costs_.columns())};
  plan_.weigh(costs_, weights_, epsilon, level);
  const Vector received = plan_.transposed_times(Vector(costs_.rows(), 1));
  weighed_ = deviation({}, received, weights_.columns) < 0.1;
  if (!weighed_) return false;
  potentials_ = std::move(level);
  epsilon_ = epsilon;
  return true;
}

void DenseEntropic::cool_to(double epsilon) {
  while (epsilon_ > epsilon) cool_towards(epsilon);
}

Interval DenseEntropic::certify(double width, double marginal_error, const LineValues& ceilings) {
  const double dearest = pairing({}, weights_, ceilings);
  double goal = std::min(marginal_error, width / (dearest - cost() + 40 * epsilon_));
  for (int attempt = 1;; ++attempt) {
    const bool balanced = balance(goal) <= goal;
    const double upper = round_to_marginals(plan(), potentials_, epsilon_, weights_, ceilings).cost;
    const double rounding =
        64 * kRoundoff<double> * (magnitude({}, weights_, potentials_) + epsilon_);
    const Interval bounds{cost() - rounding, upper + rounding};
    if (bounds.width() <= width || !balanced || attempt == 3) return bounds;
    goal = error_ * width / bounds.width() / 2;
  }
}

Interval solve_dense_entropic(std::span<const double> row_weights,
                              std::span<const double> column_weights, std::span<const double> costs,
                              double epsilon, double tolerance) {
  const std::size_t columns = column_weights.size();
  if (row_weights.size() == 1 || columns == 1) {  // There is only one plan.
    const auto weights = columns == 1 ? row_weights : column_weights;
    const double cost = std::transform_reduce(costs.begin(), costs.end(), weights.begin(), 0.0);
    const double rounding = 4 * kRoundoff<double> * static_cast<double>(costs.size()) * cost;
    return {cost - rounding, cost + rounding};
  }
  DenseMatrix matrix(row_weights.size(), columns, kNoEntry);
  LineValues ceilings{Vector(matrix.rows()), Vector(columns)};
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    std::ranges::copy(costs.subspan(i * columns, columns), matrix.row(i));
    ceilings.rows[i] = std::ranges::max(costs.subspan(i * columns, columns));
  }
  Run alone;
  IterationBudget budget(alone, kMostDenseIterations);
  budget.ill_conditioned = true;  // At this size, factoring costs no more than an iteration.
  const auto [cheapest, dearest] = std::ranges::minmax(costs);
  DenseEntropic solver(
      matrix,
      {{row_weights.begin(), row_weights.end()}, {column_weights.begin(), column_weights.end()}},
      dearest - cheapest, budget);
  if (!solver.try_cold_start(epsilon)) solver.cool_to(epsilon);
  return solver.certify(tolerance * solver.cost(), 1, ceilings);
}

}  // namespace otdist
