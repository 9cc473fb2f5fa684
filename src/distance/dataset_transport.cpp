#include "distance/dataset_transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "otdist/error.hpp"
#include "parallel/memory.hpp"
#include "solver/entropic.hpp"
#include "solver/exact.hpp"

namespace otdist {
namespace {

constexpr double kEpsilonPerScale = 1e-3;
/// The cross term's share of the tolerance. The self terms converge quickly and get the rest.
constexpr double kCrossShare = 0.85;
/// Stored tiles save time, but must not make memory grow with n × m.
constexpr std::size_t kMostSpareMemory = std::size_t{448} << 20;

/// By class, such that no label distance exceeds the sum of two classes' radii.
std::vector<double> label_radii(const Communicator& comm, const Sample& sample, const Inner& inner,
                                double offset) {
  std::vector<double> radii(sample.classes.count());
  if (std::holds_alternative<inner::Mismatch>(inner)) {
    std::ranges::fill(radii, 0.5);
    return radii;
  }
  // Any coupling of two classes bounds their distance: in the mean square where the inner problem
  // is one of order 2, and otherwise at its farthest rows.
  const bool any_order =
      std::holds_alternative<inner::Exact>(inner) || std::holds_alternative<inner::Sinkhorn>(inner);
  const std::vector<double> squared = squared_distances(sample.rows, sample.mean);
  for (std::size_t row = 0; row < squared.size(); ++row) {
    const std::uint32_t label = sample.labels[row];
    const double share = sample.weights[row] / sample.classes.masses[label];
    radii[label] =
        any_order ? std::max(radii[label], squared[row]) : radii[label] + share * squared[row];
  }
  all_reduce(comm, radii, any_order ? Reduce::max : Reduce::sum);
  for (double& radius : radii) radius = std::sqrt(radius) + offset / 2;
  return radii;
}

double distance_between(const std::vector<double>& x, const std::vector<double>& y) {
  return std::sqrt(Rows(Features::view(x.data(), 1, x.size())).squared_distance(0, y.data()));
}

void refuse_unless_representable(double scale, bool has_spread, double epsilon) {
  if (!(scale < 1e250) || (has_spread && scale < 1e-250)) {
    throw InputError(fmt::format(
        "costs are too {} for float64 at this --p; rescale the features, as --preprocess "
        "standardize does, or lower --p",
        scale < 1 ? "small" : "large"));
  }
  if (scale > 0 && epsilon > 0 && (epsilon < 1e-10 * scale || epsilon > 1e6 * scale)) {
    throw InputError(
        fmt::format("--epsilon {:g} is lost in rounding beside costs of about {:.3g}; choose one "
                    "from {:.1g} to "
                    "{:.1g}, or --outer exact",
                    epsilon, scale, 2e-10 * scale, 5e5 * scale));
  }
}

/// Without any spread all entries are equal, and the independent coupling is as good as any.
Transport constant_transport(const CostMatrix& matrix) {
  const bool has_entry = matrix.rows().size() > 0 && matrix.columns().size() > 0;
  const double cost = all_max(matrix.comm(), has_entry ? EntryReader(matrix).cost(0, 0) : 0.0);
  const Pattern none{.starts = std::vector<std::size_t>(matrix.rows().size() + 1)};
  return {.cost = {cost, cost},
          .linear_cost = cost,
          .converged = true,
          .plan = {matrix, std::make_shared<const Pattern>(none), {}},
          .unlisted_mass = 1,
          .potentials = {Vector(matrix.rows().piece.size(), cost),
                         Vector(matrix.columns().piece.size())}};
}

}  // namespace

DatasetTransport::DatasetTransport(const Dataset& a, const Dataset& b, const OtddOptions& options,
                                   LabelUse use, const Context& context)
    : options_(options), run_(context), data_(prepare(a, b, options.data, {.labels = use}, run_)) {
  resolve_defaults();
  if (label_weight_ > 0) {
    const double share = accuracy_.tolerance / 8;
    labels_ = class_distances(
        data_.a.all, data_.b.all, options_.inner,
        {options_.p, share, share * accuracy_.scale / label_weight_, accuracy_.precision}, run_);
  }
  const Run::Phase phase(run_, "layout");
  a_ = cloud_of(data_.a.outer);
  b_ = cloud_of(data_.b.outer);
}

void DatasetTransport::resolve_defaults() {
  const SolverOptions& solver = options_.solver;
  const double spread = power_of_root(data_.a.all.variance + data_.b.all.variance, options_.p);
  const double label_spread = std::holds_alternative<inner::Mismatch>(options_.inner) ? 1 : spread;
  label_weight_ =
      options_.label_weight.value_or(spread > 0 && label_spread > 0 ? spread / label_spread : 1);
  const double scale = options_.feature_weight * spread + label_weight_ * label_spread;
  const bool exact = solver.outer == Outer::exact;
  epsilon_ = exact ? 0 : solver.epsilon.value_or(kEpsilonPerScale * scale);
  refuse_unless_representable(spread, data_.a.all.variance + data_.b.all.variance > 0, 0);
  refuse_unless_representable(scale, scale > 0, epsilon_);
  accuracy_ = {.tolerance = solver.tolerance.value_or(exact ? 1e-6 : 1e-4),
               .scale = scale,
               .max_iterations = solver.max_iterations,
               .precision = solver.precision,
               .spare_memory = std::min(memory_budget(run_.context()) / 8, kMostSpareMemory)};

  Result& result = data_.result;
  result.scale = scale;
  result.resolved_options.emplace_back("label-weight", label_weight_);
  result.resolved_options.emplace_back("tolerance", accuracy_.tolerance);
  if (exact) return;
  result.epsilon = epsilon_;
  result.resolved_options.emplace_back("epsilon", epsilon_);
}

Cloud DatasetTransport::cloud_of(const Sample& sample) const {
  if (label_weight_ == 0) return make_cloud(run_.comm(), sample);
  return make_cloud(run_.comm(), sample, sample.labels, sample.classes.count());
}

GroundCost DatasetTransport::ground_cost(LabelDistance* labels, const Sample& rows,
                                         const Sample& columns) const {
  GroundCost ground{options_.p, options_.feature_weight, label_weight_, labels};
  if (labels == nullptr) return ground;
  const double offset = distance_between(rows.mean, columns.mean);
  ground.row_label_radii = label_radii(run_.comm(), rows, options_.inner, offset);
  ground.column_label_radii = &rows == &columns
                                  ? ground.row_label_radii
                                  : label_radii(run_.comm(), columns, options_.inner, offset);
  return ground;
}

Transport DatasetTransport::solve(const CostMatrix& matrix, const Accuracy& accuracy) {
  if (accuracy.scale == 0) return constant_transport(matrix);
  Transport transport = epsilon_ == 0 ? solve_exact(matrix, accuracy, run_)
                                      : solve_entropic(matrix, epsilon_, accuracy, run_);
  data_.result.converged = data_.result.converged && transport.converged;
  return transport;
}

Transport DatasetTransport::cross_term(double share) {
  const Run::Phase phase(run_, "cross term");
  Accuracy accuracy = accuracy_;
  accuracy.share = share;
  const GroundCost ground = ground_cost(labels_.cross.get(), data_.a.all, data_.b.all);
  Transport transport = solve(CostMatrix::between(run_.comm(), a_, b_, ground), accuracy);
  data_.result.cross_term = transport.cost.middle();
  data_.result.linear_cost = transport.linear_cost;
  return transport;
}

Interval DatasetTransport::self_term(const Cloud& cloud, const Sample& all, LabelDistance* labels) {
  const Run::Phase phase(run_, "self terms");
  return solve(CostMatrix::within(run_.comm(), cloud, ground_cost(labels, all, all)), accuracy_)
      .cost;
}

void DatasetTransport::measure_cost() {
  const bool debias = options_.solver.debias && epsilon_ > 0 && accuracy_.scale > 0;
  Interval cost = cross_term(debias ? kCrossShare : 1).cost;
  if (debias) {
    // The self terms may use whatever the cross term left of the tolerance.
    accuracy_.cross_term = cost.lower;
    accuracy_.share = std::max(1 - cost.width() / accuracy_.width(cost.lower), 1 - kCrossShare);
    const Interval a = self_term(a_, data_.a.all, labels_.within_a.get());
    const Interval b = self_term(b_, data_.b.all, labels_.within_b.get());
    cost = {cost.lower - (a.upper + b.upper) / 2, cost.upper - (a.lower + b.lower) / 2};
  }
  Result& result = data_.result;
  result.lower_bound = std::max(cost.lower, 0.0);
  result.upper_bound = std::max(cost.upper, 0.0);
  result.cost = cost.lower > 0 ? cost.middle() : 0;
  result.distance = std::pow(*result.cost, 1 / options_.p);
}

Result DatasetTransport::result(std::string measure) {
  Result result = data_.result;
  result.measure = std::move(measure);
  result.run = run_.summary();
  return result;
}

}  // namespace otdist
