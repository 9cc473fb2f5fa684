#include "core/dense.hpp"
#include "data/prepare.hpp"
#include "distance/check_options.hpp"
#include "distance/plan/sample_link.hpp"
#include "otdist/measures.hpp"
#include "parallel/checkpoint.hpp"
#include "solver/exact.hpp"

// With centred rows x and y, their squared lengths u and v, covariances Σ and Σ', and the plan's
// cross-covariance M = Σ P_ij x_i y_jᵀ, the cost is
//
//   2 Σ P_ij (u_i − v_j)² + 2 (tr Σ − tr Σ')² + 4 (|Σ|² + |Σ'|² − 2 |M|²).
//
// That is concave in P, so a conditional gradient step goes all the way to the plan that maximises
// Σ P_ij (u_i v_j + 4 x_iᵀ M y_j): exact transport from the points (4 Mᵀx, u) to the points (y, v).
namespace otdist {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Collective.
Matrix summed(const Communicator& comm, Matrix values) {
  all_reduce(comm, std::span(values.data(), static_cast<std::size_t>(values.size())));
  return values;
}

Rows rows_of(const Matrix& values, std::shared_ptr<const void> owner = nullptr) {
  return Rows(Features{values.data(), static_cast<std::size_t>(values.rows()),
                       static_cast<std::size_t>(values.cols()), std::move(owner)});
}

/// This rank's rows of one dataset.
struct Space {
  /// Collective.
  Space(const Communicator& comm, const Sample& sample, double unit)
      : weights(sample.weights),
        points(as_index(weights.size()), as_index(sample.rows.width() + 1)) {
    parallel_ranges(weights.size(), row_grain(sample.rows), [&](Range range, std::size_t) {
      for (std::size_t row = range.begin; row < range.end; ++row) {
        auto point = points.row(as_index(row));
        sample.rows.centred(row, sample.mean.data(), 1 / unit, point.data());
        point(width()) = point.head(width()).squaredNorm();
      }
    });
    const Eigen::Map<const Eigen::VectorXd> a(weights.data(), points.rows());
    variance = all_sum(comm, a.dot(points.col(width())));
    const Matrix moments = summed(comm, points.transpose() * (a.asDiagonal() * points).eval());
    own_cost =
        2 * moments(width(), width()) + 4 * moments.topLeftCorner(width(), width()).squaredNorm();
  }

  [[nodiscard]] Eigen::Index width() const { return points.cols() - 1; }

  /// Collective. These weights on other points.
  [[nodiscard]] Sample moved_to(const Communicator& comm, Matrix places) const {
    const auto kept = std::make_shared<const Matrix>(std::move(places));
    Sample sample{.rows = rows_of(*kept, kept), .weights = weights};
    measure_sample(comm, sample);
    return sample;
  }

  Vector weights;
  Matrix points;  ///< (x, u).
  double variance = 0;
  double own_cost = 0;  ///< The terms of the cost that are this side's alone.
};

/// The descent from the independent coupling. Every method is collective.
class Descent {
 public:
  /// Steps are as wide as `b`.
  Descent(const Sample& a, const Sample& b, double unit, const GromovOptions& options, Run& run)
      : run_(run),
        options_(options),
        a_(run.comm(), a, unit),
        b_(run.comm(), b, unit),
        targets_(make_cloud(run.comm(), b_.moved_to(run.comm(), b_.points))),
        moments_(Matrix::Zero(a_.points.cols(), b_.points.cols())) {
    moments_(a_.width(), b_.width()) = a_.variance * b_.variance;
  }

  /// Returns whether the steps ended at a minimum, and not at their limit.
  bool descend() {
    if (targets_.whole->variance == 0 || a_.variance == 0) return true;
    std::int64_t steps = 0;
    bool at_minimum = false;
    Vector saved;
    const auto state = std::tie(steps, at_minimum, saved);
    if (run_.checkpoint().recall("descent", state)) std::ranges::copy(saved, moments_.data());
    while (!at_minimum && steps < options_.max_iterations) {
      const double before = cost();
      const Transport step = steps == 0 ? first_plan() : next_plan();
      Matrix moments = moments_of(step.plan);
      if (steps == 0 || cost_at(moments) < before) moments_ = std::move(moments);
      if (!step.converged) return false;
      at_minimum = cost() == 0 || (steps > 0 && before - cost() <= options_.tolerance * cost());
      ++steps;
      saved.assign(moments_.data(), moments_.data() + moments_.size());
      run_.checkpoint().keep("descent", state);
    }
    return at_minimum;
  }

  [[nodiscard]] double cost() const { return cost_at(moments_); }

 private:
  [[nodiscard]] double cost_at(const Matrix& moments) const {
    const double fixed = a_.own_cost + b_.own_cost + 2 * square(a_.variance - b_.variance);
    const double cost = fixed - 4 * moments(a_.width(), b_.width()) -
                        8 * moments.topLeftCorner(a_.width(), b_.width()).squaredNorm();
    return cost > 1e3 * kRoundoff<double> * fixed ? cost : 0;
  }

  /// At the independent coupling M is 0, and only the lengths count.
  Transport first_plan() {
    const auto lengths = [&](const Space& space) {
      return make_cloud(run_.comm(), space.moved_to(run_.comm(), space.points.rightCols(1)));
    };
    return transport(lengths(a_), lengths(b_));
  }

  /// The plan that minimises the cost's tangent at the present one.
  Transport next_plan() {
    const Communicator& comm = run_.comm();
    Matrix map = Matrix::Zero(moments_.rows(), moments_.cols());
    map.topLeftCorner(a_.width(), b_.width()) = 4 * moments_.topLeftCorner(a_.width(), b_.width());
    map(a_.width(), b_.width()) = 1;
    Matrix places = a_.points * map;
    // Neither a shift nor a factor changes the best plan. These make the costs smallest.
    const Sample mapped = a_.moved_to(comm, places);
    const double variance = targets_.whole->variance;
    const auto as_row = [&](const Vector& values) {
      return Eigen::Map<const Eigen::RowVectorXd>(values.data(), places.cols());
    };
    places.rowwise() -= as_row(mapped.mean);
    places *= mapped.variance > 0 ? std::sqrt(variance / mapped.variance) : 0;
    places.rowwise() += as_row(targets_.whole->centre);
    return transport(make_cloud(comm, a_.moved_to(comm, std::move(places))), targets_);
  }

  Transport transport(const Cloud& from, const Cloud& to) {
    return solve_exact(CostMatrix::between(run_.comm(), from, to, {}),
                       {.tolerance = std::min(1e-6, options_.tolerance),
                        .scale = 2 * targets_.whole->variance,
                        .max_iterations = options_.max_iterations},
                       run_);
  }

  /// Σ P_ij (x_i, u_i) (y_j, v_j)ᵀ.
  [[nodiscard]] Matrix moments_of(const SparsePlan& plan) const {
    const auto places_of = [](const Block& block) {
      return block.axis.spread(block.piece.sample_rows);
    };
    const std::vector<std::size_t> rows = places_of(plan.matrix().rows());
    const std::vector<std::size_t> columns = places_of(plan.matrix().columns());
    std::vector<std::size_t> from;
    std::vector<std::size_t> to;
    for (std::size_t i = 0; i < rows.size(); ++i) from.resize(plan.pattern().row(i).end, rows[i]);
    for (const std::uint32_t j : plan.pattern().columns) to.push_back(columns[j]);

    const SampleLink to_a(run_.comm(), from, a_.weights.size());
    const SampleLink to_b(run_.comm(), to, b_.weights.size());
    const Rows partners =
        rows_of(b_.points).select(to_b.rows()).backward(to_b.route()).forward(to_a.route());
    const Vector masses = to_a.route().forward(Vector(plan.masses().begin(), plan.masses().end()));
    Matrix by_row = Matrix::Zero(a_.points.rows(), b_.points.cols());
    for (std::size_t k = 0; k < masses.size(); ++k) {
      partners.add_to(k, masses[k], by_row.row(as_index(to_a.rows()[k])).data());
    }
    return summed(run_.comm(), a_.points.transpose() * by_row);
  }

  Run& run_;
  const GromovOptions& options_;
  Space a_;
  Space b_;
  Cloud targets_;
  Matrix moments_;  ///< Those of the present plan.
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
