#include "solver/entropic_dense.hpp"

#include <algorithm>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/dense.hpp"

namespace otdist {
namespace {

/// Ascends the dual in the column potentials. The rows always have their weights.
class DenseAscent {
 public:
  DenseAscent(std::span<const double> a, std::span<const double> b, std::span<const double> costs)
      : a_(a), b_(b), costs_(costs), potentials_(b.size()), shares_(costs.size()) {}

  /// Moves to `epsilon`, and returns how far the columns then are from their weights.
  double error_at(double epsilon) {
    epsilon_ = epsilon;
    weigh();
    return error_;
  }

  /// Goes on from the present potentials until the columns are within `goal` of their weights.
  void ascend(double epsilon, double goal) {
    constexpr int kMostSteps = 60;
    error_at(epsilon);
    for (int steps = 0; steps < kMostSteps && error_ > goal; ++steps) {
      if (!find_direction() || !advance()) return;
    }
  }

  /// The dual value, and the cost of the plan once it is rounded to the columns' weights.
  [[nodiscard]] Interval bounds() const {
    double missing = 0;
    for (std::size_t j = 0; j < b_.size(); ++j) missing += std::max(b_[j] - received_[j], 0.0);
    double primal = 0;
    for (std::size_t i = 0; i < a_.size(); ++i) primal += a_[i] * rounded_row_cost(i, missing);
    return {dual_ - rounding(), primal + rounding()};
  }

 private:
  [[nodiscard]] double rounding() const {
    return 8 * kRoundoff<double> * std::sqrt(a_.size() + b_.size()) * magnitude_;
  }

  /// Sets everything that follows from the potentials.
  void weigh() {
    const std::size_t columns = b_.size();
    received_.assign(columns, 0);
    dual_ = 0;
    magnitude_ = epsilon_;
    for (std::size_t i = 0; i < a_.size(); ++i) {
      const std::span row(&shares_[i * columns], columns);
      for (std::size_t j = 0; j < columns; ++j) row[j] = potentials_[j] - costs_[i * columns + j];
      const double top = std::ranges::max(row);
      double total = 0;
      for (std::size_t j = 0; j < columns; ++j) {
        const double exponent = (row[j] - top) / epsilon_;
        row[j] = exponent < negligible_ ? 0 : b_[j] * std::exp(exponent);
        total += row[j];
      }
      for (std::size_t j = 0; j < columns; ++j) {
        row[j] /= total;
        received_[j] += a_[i] * row[j];
      }
      const double entropy = epsilon_ * std::log(total);
      dual_ -= a_[i] * (top + entropy);
      magnitude_ += a_[i] * (std::abs(top) + std::abs(entropy));
    }
    error_ = 0;
    for (std::size_t j = 0; j < columns; ++j) {
      dual_ += b_[j] * potentials_[j];
      magnitude_ += b_[j] * std::abs(potentials_[j]);
      error_ += std::abs(b_[j] - received_[j]);
    }
  }

  /// Newton's, in units of ε. The damping covers groups of columns that share no rows.
  bool find_direction() {
    const std::size_t columns = b_.size();
    const double damping = std::max(0.1 * error_, 1e-12);
    hessian_.assign(columns * columns, 0);
    direction_.resize(columns);
    for (std::size_t j = 0; j < columns; ++j) {
      hessian_[j * columns + j] = received_[j] + damping * std::max(b_[j], received_[j]);
      direction_[j] = b_[j] - received_[j];
    }
    for (std::size_t i = 0; i < a_.size(); ++i) {
      const std::span row(&shares_[i * columns], columns);
      for (std::size_t j = 0; j < columns; ++j) {
        if (row[j] == 0) continue;
        const double mass = a_[i] * row[j];
        for (std::size_t k = j; k < columns; ++k) hessian_[j * columns + k] -= mass * row[k];
      }
    }
    const lapack_int side = as_lapack(as_index(columns));
    return LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', side, 1, hessian_.data(), side,
                              direction_.data(), side) == 0;
  }

  /// Returns whether some step along the direction helped.
  bool advance() {
    constexpr int kMostTries = 12;
    constexpr double kReach = 8;
    const std::vector<double> start = potentials_;
    const double dual = dual_;
    const double error = error_;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const double length = std::pow(0.25, tries);
      for (std::size_t j = 0; j < start.size(); ++j) {
        potentials_[j] = start[j] + epsilon_ * std::clamp(length * direction_[j], -kReach, kReach);
      }
      weigh();
      // Near the top, the dual's gain is lost in rounding.
      if (dual_ > dual + rounding() || (dual_ > dual - rounding() && error_ < error)) return true;
    }
    return false;
  }

  /// Per unit of the row's mass, when what overfills columns goes to those that are short.
  [[nodiscard]] double rounded_row_cost(std::size_t i, double missing) const {
    const std::size_t columns = b_.size();
    const std::span row(&shares_[i * columns], columns);
    const auto excess = [&](std::size_t j) {
      return received_[j] > b_[j] && missing > 0 ? 1 - b_[j] / received_[j] : 0.0;
    };
    double moved = 0;
    for (std::size_t j = 0; j < columns; ++j) moved += row[j] * excess(j);
    double cost = 0;
    for (std::size_t j = 0; j < columns; ++j) {
      const double share = received_[j] < b_[j] ? row[j] + moved * (b_[j] - received_[j]) / missing
                                                : row[j] * (1 - excess(j));
      if (share > 0) cost += share * (costs_[i * columns + j] + epsilon_ * std::log(share / b_[j]));
    }
    return cost;
  }

  std::span<const double> a_;
  std::span<const double> b_;
  std::span<const double> costs_;
  /// An exponent below which no entry shows beside its row's top one, however light that column.
  double negligible_ = std::log(std::ranges::min(b_)) - 45;
  double epsilon_ = 0;
  std::vector<double> potentials_;
  std::vector<double> shares_;    ///< The plan, with each row scaled to sum to 1.
  std::vector<double> received_;  ///< Its column sums.
  double dual_ = 0;
  double magnitude_ = 0;  ///< Of the dual's terms.
  double error_ = 0;
  std::vector<double> hessian_;
  std::vector<double> direction_;
};

}  // namespace

Interval solve_dense_entropic(std::span<const double> row_weights,
                              std::span<const double> column_weights, std::span<const double> costs,
                              double epsilon) {
  constexpr double kCooling = 4;
  DenseAscent ascent(row_weights, column_weights, costs);
  const auto [cheapest, dearest] = std::ranges::minmax(costs);
  // A set against itself starts next to its answer.
  double coarse = ascent.error_at(epsilon) < 0.1 ? 0 : (dearest - cheapest) / square(kCooling);
  while (coarse > epsilon) {
    ascent.ascend(coarse, 0.01);
    coarse /= kCooling;
  }
  ascent.ascend(epsilon, 1e-12);
  return ascent.bounds();
}

}  // namespace otdist
