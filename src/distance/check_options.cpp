#include "distance/check_options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

#include "core/option_range.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

/// An option that is left to its default passes every check.
using Number = std::optional<double>;

void require(bool holds, std::string_view name, std::string_view rule, Number value) {
  if (!value || (holds && std::isfinite(*value))) return;
  throw InputError(fmt::format("--{} must be {}, not {}", name, rule, *value));
}

void at_least(std::string_view name, Number value, int least) {
  require(value >= least, name, fmt::format("at least {}", least), value);
}

void positive(std::string_view name, Number value) { require(value > 0, name, "above 0", value); }

void check_stopping(Number tolerance, std::int64_t max_iterations) {
  require(tolerance > 0 && tolerance < 1, "tolerance", "above 0 and below 1", tolerance);
  at_least("max-iterations", max_iterations, 1);
}

void check(const DataOptions::Side& side) {
  at_least("min-class-size", side.min_class_size, 1);
  at_least("max-samples", side.max_samples, 1);
  if (const auto* kmeans = std::get_if<KMeans>(&side.cluster)) {
    at_least("cluster kmeans:K", kmeans->clusters, 1);
  }
  if (const auto* dbscan = std::get_if<Dbscan>(&side.cluster)) {
    positive("cluster dbscan:RADIUS", dbscan->radius);
    at_least("cluster dbscan:RADIUS,MIN", dbscan->min_points, 1);
  }
}

template <class Options>
void check_transport(const Options& options) {
  at_least("p", options.p, 1);
  check(options.solver);
  check(options.data);
}

template <class Options>
void check_slicing(const Options& options) {
  at_least("p", options.p, 1);
  check_range("projections", options.projections, 1, 1'000'000'000);
  check(options.data);
}

}  // namespace

void check(const DataOptions& options) {
  check(options.a);
  check(options.b);
}

void check(const SolverOptions& options) {
  positive("epsilon", options.epsilon);
  check_stopping(options.tolerance, options.max_iterations);
}

void check(const Inner& method) {
  if (const auto* exact = std::get_if<inner::Exact>(&method)) at_least("inner-p", exact->p, 1);
  if (const auto* entropic = std::get_if<inner::Sinkhorn>(&method)) {
    at_least("inner-p", entropic->p, 1);
    positive("inner-epsilon", entropic->epsilon);
  }
}

void check(const TransportOptions& options) { check_transport(options); }

void check(const OtddOptions& options) {
  check_transport(options);
  at_least("feature-weight", options.feature_weight, 0);
  at_least("label-weight", options.label_weight, 0);
  check(options.inner);
}

void check(const OtceOptions& options) {
  check_transport(options);
  for (const double value : options.coefficients) require(true, "coefficients", "finite", value);
}

void check(const JcOtceOptions& options) {
  check_transport(options);
  check_range("gamma", options.gamma, 0, 1);
  check(options.inner);
}

void check(const SlicedOptions& options) { check_slicing(options); }

void check(const SotddOptions& options) {
  check_slicing(options);
  check_range("moments", options.moments, 1, 100);
}

void check(const GromovOptions& options) {
  check_stopping(options.tolerance, options.max_iterations);
  check(options.data);
}

}  // namespace otdist
