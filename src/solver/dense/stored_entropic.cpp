#include "solver/dense/stored_entropic.hpp"

#include <utility>

#include "solver/dense/entropic.hpp"
#include "solver/dense/stored_costs.hpp"
#include "solver/doubts.hpp"

namespace otdist {
namespace {

class StoredEntropic {
 public:
  StoredEntropic(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                 IterationBudget& budget)
      : matrix_(matrix),
        accuracy_(accuracy),
        costs_(matrix, epsilon, accuracy, /*doubly=*/false, budget.run()),
        solver_(costs_.values, matrix.weights(), accuracy.scale, budget),
        is_exact_(matrix.rows().size() * matrix.columns().size()) {
    solver_.cool_to(epsilon);
    width_ = accuracy.width(solver_.cost());
  }

  std::optional<Transport> solve() {
    constexpr int kMostAttempts = 3;
    if (!(width_ > 0)) return std::nullopt;
    if (costs_.format() == Format::int16) list(0.01);
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      if (listed_) refine(0.3 * width_ / (1 + 10 * attempt));
      Interval cost = solver_.certify(0.3 * width_, accuracy_.tolerance, costs_.ceilings());
      if (!(solver_.marginal_error() <= accuracy_.tolerance)) break;
      const double raise = lower_again(cost);
      list(unlisted_share());
      cost.upper +=
          sum({}, doubts_) + unlisted_share() * dearest() + matrix_.label_table().doubt(cost.upper);
      if (cost.lower > cost.upper) break;
      if (cost.width() <= accuracy_.width(cost.lower)) return result(cost, raise);
    }
    return std::nullopt;
  }

 private:
  struct Raise {
    std::size_t row;
    std::size_t column;
    double amount;
  };

  [[nodiscard]] double dearest() const { return pairing({}, matrix_.weights(), costs_.ceilings()); }

  /// Entries that are not listed have less than this share of the independent coupling's mass.
  [[nodiscard]] double unlisted_share() const { return std::min(1e-6, 0.02 * width_ / dearest()); }

  template <class Use>
  void for_each_listed(Use use) const {
    const Pattern& pattern = listed_->pattern();
    for (std::size_t i = 0; i < costs_.values.rows(); ++i) {
      for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        use(k, i, pattern.columns[k]);
      }
    }
  }

  void list(double share) {
    listed_ = solver_.plan().listed(matrix_, share);
    doubts_.resize(listed_->pattern().size());
    EntryReader reader(matrix_);
    for_each_listed([&](std::size_t k, std::size_t i, std::size_t j) {
      doubts_[k] = is_exact(i, j) != 0 ? 0 : listed_->masses()[k] * costs_.doubt(i, j, reader);
    });
  }

  /// Reads entries from their rows until the doubt in the listed plan's cost is `allowed`. The
  /// others move to the middle of their doubt, for the reason that `Counting::itself_unbiased`
  /// gives.
  void refine(double allowed) {
    const double least = least_doubt_to_remove({}, doubts_.size(), allowed,
                                               [&](std::size_t k) { return doubts_[k]; });
    EntryReader reader(matrix_);
    for_each_listed([&](std::size_t k, std::size_t i, std::size_t j) {
      if (doubts_[k] >= least) {
        costs_.values.row(i)[j] = reader.cost(i, j);
        is_exact(i, j) = 1;
      } else if (doubts_[k] > 0) {
        raised_.push_back(
            {i, j, std::min(doubts_[k] / listed_->masses()[k] / 2, solver_.epsilon())});
        costs_.values.row(i)[j] += raised_.back().amount;
      }
    });
    solver_.note_refined_costs();
  }

  /// Takes the raises out of the costs and out of their bounds, but not out of the plan. Returns
  /// what they added to its cost.
  double lower_again(Interval& cost) {
    const DenseMatrix& masses = solver_.plan().masses();
    double total = 0;
    for (const auto& [i, j, amount] : std::exchange(raised_, {})) {
      costs_.values.row(i)[j] -= amount;
      cost.lower -= masses.row(i)[j] * solver_.epsilon() * std::expm1(amount / solver_.epsilon());
      total += masses.row(i)[j] * amount;
    }
    cost.upper -= total;
    return total;
  }

  std::uint8_t& is_exact(std::size_t i, std::size_t j) {
    return is_exact_[i * costs_.values.columns() + j];
  }

  Transport result(Interval cost, double raise) {
    const LineValues masses = listed_->marginals();
    // A line's potential is what a unit of its mass adds to the cost.
    double linear = raise + solver_.cost() - pairing({}, masses, solver_.potentials());
    for_each_listed([&](std::size_t k, std::size_t i, std::size_t j) {
      linear += listed_->masses()[k] * costs_.values.row(i)[j];
    });
    cost.lower = std::max(cost.lower, 0.0);
    return {.cost = cost,
            .linear_cost = std::max(linear, 0.0),
            .converged = true,
            .plan = std::move(*listed_),
            .unlisted_mass = std::max(1 - sum({}, masses.rows), 0.0),
            .potentials = solver_.potentials(),
            .history = {cost}};
  }

  const CostMatrix& matrix_;
  const Accuracy& accuracy_;
  StoredCosts costs_;
  DenseEntropic solver_;
  double width_ = 0;  ///< About what the bounds may end at.
  std::vector<std::uint8_t> is_exact_;
  std::vector<Raise> raised_;
  std::optional<SparsePlan> listed_;
  Vector doubts_;  ///< What each listed entry adds to the doubt in the plan's cost.
};

}  // namespace

std::optional<Transport> solve_stored_entropic(const CostMatrix& matrix, double epsilon,
                                               const Accuracy& accuracy, IterationBudget& budget) {
  return StoredEntropic(matrix, epsilon, accuracy, budget).solve();
}

}  // namespace otdist
