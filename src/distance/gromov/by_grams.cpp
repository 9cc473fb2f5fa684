#include <algorithm>
#include <map>
#include <numeric>

#include "distance/gromov/coupling.hpp"
#include "distance/gromov/matrices.hpp"

namespace otdist {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

/// Collective. The sample's weights on points that are their rows' numbers.
Cloud numbered_cloud(const Communicator& comm, const Sample& sample) {
  Buffer<double> numbers(sample.rows.size());
  std::iota(numbers.begin(), numbers.end(), sum_before(comm, numbers.size()));
  Sample numbered{.rows = Rows(std::move(numbers), 1), .weights = sample.weights};
  measure_sample(comm, numbered);
  return unordered_cloud(comm, numbered);
}

/// The inner products of all ranks' rows of one dataset.
struct Space {
  /// Collective.
  Space(const Communicator& comm, const Sample& sample, double unit)
      : gram(gram_of(points_and_lengths(sample.rows.all_join(comm), sample.mean, unit)
                         .leftCols(as_index(sample.rows.width())))),
        weights(Eigen::Map<const VectorXd>(all_join(comm, sample.weights).data(), gram.rows())),
        lengths(gram.diagonal()),
        variance(weights.dot(lengths)),
        length_variance(weights.dot((lengths.array() - variance).square().matrix())),
        cloud(numbered_cloud(comm, sample)) {}

  [[nodiscard]] double covariance_squares() const {
    return weights.dot(gram.cwiseAbs2() * weights);
  }

  RowMatrix gram;
  VectorXd weights;
  VectorXd lengths;  ///< Squared.
  double variance;
  double length_variance;
  Cloud cloud;
};

/// The products x_iᵀ M y_j are G·P·G', for the two Gram matrices. Every rank holds them all.
class GramCoupling final : public Coupling {
 public:
  GramCoupling(const Communicator& comm, const Sample& a, const Sample& b, double unit)
      : comm_(comm),
        a_(comm, a, unit),
        b_(comm, b, unit),
        products_(RowMatrix::Zero(a_.gram.rows(), b_.gram.rows())) {}

  [[nodiscard]] double covariance_squares() const override {
    return a_.covariance_squares() + b_.covariance_squares();
  }

  void move_to(const std::vector<MovedMass>& plan) override { adopt(all_join(comm_, plan)); }

  [[nodiscard]] double overlap() const override {
    return 2 * moment_squares() +
           integral([&](Index i, Index j) { return a_.lengths[i] * b_.lengths[j]; });
  }

  [[nodiscard]] Tangent tangent() const override {
    // No product exceeds |M| (u + v) / 2, so these terms keep the costs from being negative.
    const double lift = 4 * std::sqrt(std::max(moment_squares(), 0.0));
    const auto costs = [this, lift](const Features& rows, const Features& columns, double* out) {
      const auto numbers = [](const Features& points) {
        const double* values = std::get<const double*>(points.values);
        return std::vector<Index>(values, values + points.rows);
      };
      const std::vector<Index> others = numbers(columns);
      for (const Index i : numbers(rows)) {
        const double u = a_.lengths[i];
        for (const Index j : others) {
          const double v = b_.lengths[j];
          *out++ = square(u - a_.variance - v + b_.variance) + lift * (u + v) - 8 * products_(i, j);
        }
      }
    };
    const double spread = a_.length_variance + b_.length_variance;
    const double mean = spread + lift * (a_.variance + b_.variance);
    const double scale = spread + square(lift) / 2;
    return {CostMatrix::between(comm_, a_.cloud, b_.cloud,
                                {.feature_cost = costs, .typical_feature_cost = mean}),
            scale > 0 ? scale : 1};
  }

  [[nodiscard]] std::string state_name() const override { return "descent, plan"; }

  [[nodiscard]] std::vector<double> state() const override {
    std::vector<double> state;
    for (const auto& [row, column, mass] : plan_) {
      state.insert(state.end(), {static_cast<double>(row), static_cast<double>(column), mass});
    }
    return state;
  }

  bool restore(const std::vector<double>& state) override {
    const auto is_row = [](double number, const Space& space) {
      return number >= 0 && number < static_cast<double>(space.gram.rows());
    };
    std::vector<MovedMass> plan;
    for (std::size_t k = 0; k + 2 < state.size(); k += 3) {
      if (!is_row(state[k], a_) || !is_row(state[k + 1], b_)) return false;
      plan.push_back({static_cast<std::size_t>(state[k]), static_cast<std::size_t>(state[k + 1]),
                      state[k + 2]});
    }
    adopt(std::move(plan));
    return true;
  }

 private:
  template <class Value>
  [[nodiscard]] double integral(Value value) const {
    double sum = 0;
    for (const auto& [row, column, mass] : plan_)
      sum += mass * value(as_index(row), as_index(column));
    return sum;
  }

  /// |M|².
  [[nodiscard]] double moment_squares() const {
    return integral([&](Index i, Index j) { return products_(i, j); });
  }

  /// Late steps change few rows of the plan, and only those are multiplied.
  void adopt(std::vector<MovedMass> plan) {
    std::map<std::pair<std::size_t, std::size_t>, double> changes;
    for (const auto& [row, column, mass] : plan) changes[{row, column}] += mass;
    for (const auto& [row, column, mass] : plan_) changes[{row, column}] -= mass;
    std::erase_if(changes, [](const auto& change) { return change.second == 0; });
    plan_ = std::move(plan);

    std::vector<Index> rows;
    RowMatrix partners(a_.gram.rows(), b_.gram.rows());
    for (const auto& [place, mass] : changes) {
      if (rows.empty() || rows.back() != as_index(place.first)) {
        partners.row(std::ssize(rows)).setZero();
        rows.push_back(as_index(place.first));
      }
      partners.row(std::ssize(rows) - 1) += mass * b_.gram.row(as_index(place.second));
    }
    const Range share =
        even_share(static_cast<std::size_t>(a_.gram.rows()), static_cast<std::size_t>(comm_.rank()),
                   static_cast<std::size_t>(comm_.size()));
    const auto mine = Eigen::seqN(as_index(share.begin), as_index(share.size()));
    const RowMatrix neighbours = a_.gram(rows, mine);
    products_(mine, Eigen::all).noalias() +=
        neighbours.transpose() * partners.topRows(std::ssize(rows));
    const auto columns = static_cast<std::size_t>(products_.cols());
    raw::all_gather(comm_, products_.data() + share.begin * columns, products_.data(),
                    all_gather(comm_, share.size()), columns * sizeof(double));
  }

  Communicator comm_;
  Space a_;
  Space b_;
  std::vector<MovedMass> plan_;
  RowMatrix products_;
};

}  // namespace

std::unique_ptr<Coupling> coupling_by_grams(const Communicator& comm, const Sample& a,
                                            const Sample& b, double unit) {
  return std::make_unique<GramCoupling>(comm, a, b, unit);
}

}  // namespace otdist
