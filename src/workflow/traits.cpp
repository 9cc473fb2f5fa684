#include "otdist/comparison.hpp"

namespace otdist {
namespace {

using Kind = MeasureTraits::Kind;

Kind kind_of(const SolverOptions& solver) {
  return solver.debias || solver.outer == Outer::exact ? Kind::distance : Kind::symmetric;
}

bool zero_between_equal_classes(const Inner& method) {
  const auto* entropic = std::get_if<inner::Sinkhorn>(&method);
  return entropic != nullptr ? entropic->debias
                             : !std::holds_alternative<inner::UpperBound>(method);
}

}  // namespace

MeasureTraits traits_of(const DataOptions& options) { return {.data = options}; }

MeasureTraits traits_of(const TransportOptions& options) {
  return {.kind = kind_of(options.solver), .power = options.p, .data = options.data};
}

MeasureTraits traits_of(const OtddOptions& options) {
  return {
      .kind = zero_between_equal_classes(options.inner) ? kind_of(options.solver) : Kind::symmetric,
      .labels = label_use(options.inner),
      .power = options.p,
      .data = options.data};
}

MeasureTraits traits_of(const OtceOptions& options) {
  return {.kind = Kind::score,
          .labels = LabelUse::classes,
          .coefficients = std::array{options.coefficients[0], options.coefficients[1]},
          .data = options.data};
}

MeasureTraits traits_of(const JcOtceOptions& options) {
  return {.kind = Kind::score, .labels = LabelUse::classes, .data = options.data};
}

MeasureTraits traits_of(const SlicedOptions& options) {
  return {.power = options.p, .data = options.data};
}

MeasureTraits traits_of(const SotddOptions& options) {
  return {.labels = LabelUse::classes, .power = options.p, .data = options.data};
}

// A local minimum need not be 0, even from a dataset to itself.
MeasureTraits traits_of(const GromovOptions& options) {
  return {.kind = Kind::symmetric, .same_width = false, .power = 4, .data = options.data};
}

}  // namespace otdist
