#include "distance/dataset_transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/words.hpp"
#include "distance/plan/explain.hpp"
#include "labels/targets.hpp"
#include "otdist/error.hpp"

#include "distance/result_values.hpp"
#include "parallel/checkpoint.hpp"
#include "parallel/memory.hpp"
#include "parallel/result_wire.hpp"
#include "solver/entropic.hpp"
#include "solver/exact.hpp"

namespace otdist {
namespace {

constexpr const char* kCrossTerm = "cross term";
constexpr double kEpsilonPerScale = 1e-3;
/// The cross term's share of the tolerance. The self terms converge quickly and get the rest.
constexpr double kCrossShare = 0.85;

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
    : options_(options),
      rows_passed_{a.features.rows, b.features.rows},
      run_(context),
      data_(prepare(a, b, options.data, {.labels = use}, run_)) {
  if (continuous() && use == LabelUse::classes) {
    for (Sample* sample : {&data_.a.all, &data_.a.outer}) {
      add_targets_from_classes(*sample, data_.result.datasets[0].source);
    }
    for (Sample* sample : {&data_.b.all, &data_.b.outer}) {
      add_targets_from_classes(*sample, data_.result.datasets[1].source);
    }
  }
  if (context.details.all_label_pairs) {
    refuse_unless_all_pairs_fit(data_.a.all.classes, data_.b.all.classes, context);
  }
  resolve_defaults();
  geometry_.emplace(data_, options_, feature_spread_, accuracy_, run_);
  std::ranges::copy(geometry_->resolved_options(),
                    std::back_inserter(data_.result.resolved_options));
}

double DatasetTransport::label_spread(double feature_spread) const {
  if (std::holds_alternative<inner::Mismatch>(options_.inner)) return 1;
  if (!continuous()) return feature_spread;
  const double variance = targets_alone(run_.comm(), data_.a.all).variance +
                          targets_alone(run_.comm(), data_.b.all).variance;
  const double spread = power_of_root(variance, options_.p);
  refuse_unless_representable(spread, variance > 0, 0);
  return spread;
}

double DatasetTransport::mean_feature_cost() {
  const SolverOptions& solver = options_.solver;
  const auto rows_a = static_cast<double>(data_.a.outer.total_rows);
  const auto rows_b = static_cast<double>(data_.b.outer.total_rows);
  const bool self_terms = solver.debias && solver.outer == Outer::sinkhorn;
  const double pairs = self_terms ? square(std::max(rows_a, rows_b)) : rows_a * rows_b;
  const double need = pairs * sizeof(double) / run_.comm().size();
  const auto budget = static_cast<double>(memory_budget(run_.context()));
  if (need > budget) {
    throw InputError(fmt::format(
        "storing the given costs needs {} per rank, and each may use {}; compare fewer rows, or "
        "use more ranks or --memory",
        readable_bytes(need), readable_bytes(budget)));
  }
  const Run::Phase phase(run_, "feature cost");
  return mean_cost(run_.comm(), solver.feature_cost, data_.a.outer, data_.b.outer);
}

void DatasetTransport::resolve_defaults() {
  const SolverOptions& solver = options_.solver;
  const double euclidean = power_of_root(data_.a.all.variance + data_.b.all.variance, options_.p);
  const double spread = feature_spread_ = solver.feature_cost ? mean_feature_cost() : euclidean;
  const double labels = label_spread(euclidean);
  const double label_weight =
      options_.label_weight.value_or(spread > 0 && labels > 0 ? spread / labels : 1);
  options_.label_weight = label_weight;
  const double scale = options_.feature_weight * spread + label_weight * labels;
  const bool exact = solver.outer == Outer::exact;
  epsilon_ = exact ? 0 : solver.epsilon.value_or(kEpsilonPerScale * scale);
  refuse_unless_representable(euclidean, data_.a.all.variance + data_.b.all.variance > 0, 0);
  refuse_unless_representable(scale, scale > 0, epsilon_);
  accuracy_ = {.tolerance = solver.resolved_tolerance(),
               .scale = scale,
               .max_iterations = solver.max_iterations,
               .precision = solver.feature_cost ? Precision::float64 : solver.precision};

  Result& result = data_.result;
  result.scale = scale;
  result.resolved_options.emplace_back("label-weight", label_weight);
  result.resolved_options.emplace_back("tolerance", accuracy_.tolerance);
  if (exact) return;
  result.epsilon = epsilon_;
  result.resolved_options.emplace_back("epsilon", epsilon_);
}

Transport DatasetTransport::solve(const CostMatrix& matrix, Accuracy accuracy,
                                  const std::string& term) {
  accuracy.saved_as = term;
  accuracy.subsampled = data_.a.outer.total_rows < data_.a.all.total_rows ||
                        data_.b.outer.total_rows < data_.b.all.total_rows;
  accuracy.spare_memory = spare_memory(matrix, run_.context());
  if (accuracy.scale == 0) return constant_transport(matrix);
  const std::int64_t iterations_before = run_.iterations;
  Transport transport = epsilon_ == 0 ? solve_exact(matrix, accuracy, run_)
                                      : solve_entropic(matrix, epsilon_, accuracy, run_);
  if (!transport.converged && data_.result.converged &&
      run_.iterations - iterations_before < accuracy.max_iterations) {
    data_.result.notes.emplace_back(
        "The bounds stopped narrowing, so more iterations would not help. A larger --tolerance or "
        "--epsilon, a smaller --p or --precision double may.");
  }
  data_.result.converged = data_.result.converged && transport.converged;
  return transport;
}

CrossPlan DatasetTransport::cross_term(double share) {
  const Run::Phase phase(run_, "cross term");
  Accuracy accuracy = accuracy_;
  accuracy.share = share;
  Transport transport = solve(geometry_->cross(), accuracy, kCrossTerm);
  data_.result.cross_term = transport.cost.middle();
  data_.result.linear_cost = transport.linear_cost;
  return {std::move(transport), data_.a.outer, data_.b.outer, epsilon_, accuracy.precision, run_};
}

double DatasetTransport::mean_label_power(CrossPlan& plan) {
  if (continuous())
    return plan.mean_gap({data_.a.outer.targets, data_.b.outer.targets}, options_.p);
  const std::vector<ClassPair> pairs =
      with_distances(plan.rough_class_masses(), geometry_->class_distance());
  name_extreme_pairs(plan, pairs, data_.result);
  return sum_over(run_.comm(), pairs.size(), [&](std::size_t k) {
    return pairs[k].mass * power_of_root(square(pairs[k].distance), options_.p);
  });
}

void DatasetTransport::explain(CrossPlan& plan) {
  const Run::Phase phase(run_, "plan");
  Result& result = data_.result;
  if (run_.context().details.any()) {
    result.details = std::make_shared<const Details>(
        details_of(plan, geometry_->class_distance(), rows_passed_));
  }
  const double weight = options_.label_weight.value_or(0);
  if (weight == 0) return;
  const double whole = plan.transport().linear_cost;
  const double labels = std::min(weight * mean_label_power(plan), whole);
  result.label_cost = options_.feature_weight == 0 ? whole : labels;
  result.feature_cost = whole - *result.label_cost;
}

Interval DatasetTransport::explained_cross_term(double share) {
  Interval cost;
  Result& r = data_.result;
  const auto outcome = std::tie(cost, r.cross_term, r.linear_cost, r.feature_cost, r.label_cost,
                                r.closest_classes, r.farthest_classes);
  // Details need the plan, which the saved potentials soon give again.
  if (!run_.context().details.any() && run_.checkpoint().recall(kCrossTerm, outcome)) return cost;
  CrossPlan plan = cross_term(share);
  explain(plan);
  cost = plan.transport().cost;
  if (plan.transport().converged) run_.checkpoint().keep(kCrossTerm, outcome);
  return cost;
}

Interval DatasetTransport::self_term(std::size_t side) {
  const Run::Phase phase(run_, "self terms");
  const std::string term = side == 0 ? "self term A" : "self term B";
  Interval cost;
  // Its share of the tolerance depends on the cross term, which may have been solved again.
  const bool saved = run_.checkpoint().recall(term, std::tie(cost));
  if (saved && cost.width() <= accuracy_.width(cost.lower)) return cost;
  Transport transport = solve(geometry_->within(side), accuracy_, term);
  if (transport.converged) run_.checkpoint().keep(term, std::tie(transport.cost));
  return transport.cost;
}

void DatasetTransport::measure_cost() {
  const bool debias = options_.solver.debias && epsilon_ > 0 && accuracy_.scale > 0;
  Interval cost = explained_cross_term(debias ? kCrossShare : 1);
  if (debias) {
    // The self terms may use whatever the cross term left of the tolerance.
    accuracy_.cross_term = cost.lower;
    accuracy_.share = std::max(1 - cost.width() / accuracy_.width(cost.lower), 1 - kCrossShare);
    const Interval a = self_term(0);
    const Interval b = self_term(1);
    cost = {cost.lower - (a.upper + b.upper) / 2, cost.upper - (a.lower + b.lower) / 2};
  }
  Result& result = data_.result;
  report_cost(cost, result);
  result.distance = std::pow(*result.cost, 1 / options_.p);
}

Result DatasetTransport::result(std::string measure) {
  Result result = data_.result;
  result.measure = std::move(measure);
  result.run = run_.summary();
  return result;
}

}  // namespace otdist
