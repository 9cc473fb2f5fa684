#include "distance/gromov/coupling.hpp"
#include "distance/gromov/matrices.hpp"
#include "distance/plan/sample_link.hpp"

namespace otdist {
namespace {

/// Collective.
RowMatrix summed(const Communicator& comm, RowMatrix values) {
  all_reduce(comm, std::span(values.data(), static_cast<std::size_t>(values.size())));
  return values;
}

/// This rank's rows of one dataset.
struct Space {
  Space(const Sample& sample, double unit)
      : weights(sample.weights),
        points(
            std::make_shared<const RowMatrix>(points_and_lengths(sample.rows, sample.mean, unit))) {
  }

  [[nodiscard]] Eigen::Index width() const { return points->cols() - 1; }

  /// Collective. |Σ|².
  [[nodiscard]] double covariance_squares(const Communicator& comm) const {
    const Eigen::Map<const Eigen::VectorXd> masses(weights.data(), points->rows());
    const RowMatrix scaled = masses.cwiseSqrt().asDiagonal() * points->leftCols(width());
    return summed(comm, gram_of(scaled.transpose())).squaredNorm();
  }

  /// Collective. These weights on `places`.
  [[nodiscard]] Sample at(const Communicator& comm,
                          const std::shared_ptr<const RowMatrix>& places) const {
    Sample sample{.rows = Rows(Features{places->data(), weights.size(),
                                        static_cast<std::size_t>(places->cols()), places}),
                  .weights = weights};
    measure_sample(comm, sample);
    return sample;
  }

  std::vector<double> weights;
  std::shared_ptr<const RowMatrix> points;  ///< (x, u).
};

/// A step is transport from the points (4 Mᵀx, u) to the points (y, v).
class MomentCoupling final : public Coupling {
 public:
  MomentCoupling(const Communicator& comm, const Sample& a, const Sample& b, double unit)
      : comm_(comm),
        a_(a, unit),
        b_(b, unit),
        targets_(b_.at(comm, b_.points)),
        target_cloud_(make_cloud(comm, targets_)) {}

  [[nodiscard]] double covariance_squares() const override {
    return a_.covariance_squares(comm_) + b_.covariance_squares(comm_);
  }

  void move_to(const std::vector<MovedMass>& plan) override {
    std::vector<std::size_t> from;
    std::vector<std::size_t> to;
    std::vector<double> masses;
    for (const auto& [row, column, mass] : plan) {
      from.push_back(row);
      to.push_back(column);
      masses.push_back(mass);
    }
    const SampleLink to_a(comm_, from, a_.weights.size());
    const SampleLink to_b(comm_, to, b_.weights.size());
    const Rows partners =
        targets_.rows.select(to_b.rows()).backward(to_b.route()).forward(to_a.route());
    masses = to_a.route().forward(masses);
    RowMatrix by_row = RowMatrix::Zero(a_.points->rows(), b_.points->cols());
    for (std::size_t k = 0; k < masses.size(); ++k) {
      partners.add_to(k, masses[k], by_row.row(as_index(to_a.rows()[k])).data());
    }
    moments_ = summed(comm_, a_.points->transpose() * by_row);
  }

  [[nodiscard]] double overlap() const override {
    return moments_(a_.width(), b_.width()) +
           2 * moments_.topLeftCorner(a_.width(), b_.width()).squaredNorm();
  }

  [[nodiscard]] Tangent tangent() const override {
    const auto places = std::make_shared<RowMatrix>(a_.points->rows(), b_.points->cols());
    places->leftCols(b_.width()).noalias() =
        4 * a_.points->leftCols(a_.width()) * moments_.topLeftCorner(a_.width(), b_.width());
    places->rightCols(1) = a_.points->rightCols(1);
    // Neither a shift nor a factor changes the best plan. These make the costs smallest.
    Sample sources = a_.at(comm_, places);
    const double factor =
        sources.variance > 0 ? std::sqrt(targets_.variance / sources.variance) : 0;
    const auto as_row = [&](const std::vector<double>& values) {
      return Eigen::Map<const Eigen::RowVectorXd>(values.data(), places->cols());
    };
    parallel_ranges(sources.rows.size(), row_grain(sources.rows), [&](Range range, std::size_t) {
      for (std::size_t row = range.begin; row < range.end; ++row) {
        auto place = places->row(as_index(row));
        place = factor * (place - as_row(sources.mean)) + as_row(targets_.mean);
      }
    });
    sources.mean = targets_.mean;
    sources.variance *= square(factor);
    return {CostMatrix::between(comm_, make_cloud(comm_, sources), target_cloud_, {}),
            2 * targets_.variance};
  }

  [[nodiscard]] std::string state_name() const override { return "descent"; }

  [[nodiscard]] std::vector<double> state() const override {
    return {moments_.data(), moments_.data() + moments_.size()};
  }

  bool restore(const std::vector<double>& state) override {
    if (std::ssize(state) != a_.points->cols() * b_.points->cols()) return false;
    moments_ = Eigen::Map<const RowMatrix>(state.data(), a_.points->cols(), b_.points->cols());
    return true;
  }

 private:
  Communicator comm_;
  Space a_;
  Space b_;
  Sample targets_;
  Cloud target_cloud_;
  RowMatrix moments_;  ///< Σ P_ij (x_i, u_i) (y_j, v_j)ᵀ.
};

}  // namespace

std::unique_ptr<Coupling> coupling_by_moments(const Communicator& comm, const Sample& a,
                                              const Sample& b, double unit) {
  return std::make_unique<MomentCoupling>(comm, a, b, unit);
}

}  // namespace otdist
