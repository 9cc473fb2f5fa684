#include "data/intake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "data/class_index.hpp"
#include "data/columns.hpp"
#include "data/selection.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"

namespace otdist {
namespace {

/// Relative to the largest. A smaller weight could round to 0 once all are scaled to sum to 1.
constexpr double kSmallestWeight = 1e-280;
/// Below this, squared differences lose their digits to underflow.
constexpr double kSmallestVariance = 1e-280;

bool rows_differ(const Sample& sample) {
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    const auto is_mean = [&](const auto* x) {
      return std::equal(sample.mean.begin(), sample.mean.end(), x);
    };
    if (!sample.rows.visit(row, is_mean)) return true;
  }
  return false;
}

}  // namespace

Intake::Intake(Communicator comm, const Dataset& dataset, const std::string& fallback_name)
    : comm_(std::move(comm)), dataset_(dataset), origin_(dataset.origin) {
  if (origin_.source.empty()) origin_.source = fallback_name;
  extent_ = check_extent(comm_, dataset, origin_.source);
}

const Labels& Intake::labels() const {
  return dataset_.features.rows > 0 ? dataset_.labels : extent_.no_labels;
}

std::vector<double> Intake::scaled_weights() const {
  if (!extent_.weighted) return std::vector<double>(dataset_.features.rows, 1);
  std::vector<double> weights = dataset_.weights;
  agree_on_failure(comm_, [&] { check_weights(weights, place()); });
  const double largest =
      all_max(comm_, std::reduce(weights.begin(), weights.end(), 0.0,
                                 [](double x, double y) { return std::max(x, y); }));
  if (largest == 0) {
    throw InputError(origin_.source + ": every weight is 0; give some row a positive weight");
  }
  for (double& weight : weights) weight /= largest;
  return weights;
}

Sample Intake::rows(const std::vector<std::size_t>& column_order) const {
  Features features = dataset_.features;
  if (features.rows == 0) {
    features = extent_.doubles ? Features::view<double>(nullptr, 0, extent_.width)
                               : Features::view<float>(nullptr, 0, extent_.width);
  }
  if (!column_order.empty()) features = reorder_columns(features, column_order);
  Sample sample{.rows = Rows(features), .weights = scaled_weights()};
  sample.input_rows.resize(features.rows);
  std::iota(sample.input_rows.begin(), sample.input_rows.end(), extent_.first_row);
  const auto counts = [](double weight) { return weight >= kSmallestWeight; };
  if (extent_.weighted && !std::ranges::all_of(sample.weights, counts)) {
    keep_rows(sample, [&](std::size_t row) { return counts(sample.weights[row]); });
  }
  return sample;
}

void Intake::add_classes(Sample& sample) const {
  agree_on_failure(comm_, [&] {
    check_labels(labels(), place());
    if (const std::optional<std::size_t> row = first_fractional(labels())) {
      throw InputError(fmt::format(
          "{}: label {} does not name a class; for regression targets use otdd --inner continuous",
          place().of(*row), std::get<std::vector<double>>(labels())[*row]));
    }
  });
  ClassIndex index = index_classes(comm_, labels());
  sample.classes = std::move(index.classes);
  sample.labels.reserve(sample.input_rows.size());
  for (const std::int64_t row : sample.input_rows) {
    sample.labels.push_back(index.labels[static_cast<std::size_t>(row - extent_.first_row)]);
  }
  if (extent_.weighted) drop_small_classes(comm_, sample, 1);
}

void Intake::add_targets(Sample& sample) const {
  agree_on_failure(comm_, [&] { check_labels(labels(), place()); });
  const auto copy = [&](const auto& numbers) {
    for (const std::int64_t row : sample.input_rows) {
      const auto here = static_cast<std::size_t>(row - extent_.first_row);
      sample.targets.push_back(static_cast<double>(numbers[here]));
    }
  };
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&labels())) {
    copy(*integers);
  } else if (const auto* reals = std::get_if<std::vector<double>>(&labels())) {
    copy(*reals);
  } else {
    throw InputError(origin_.source +
                     " has text labels, and --inner continuous needs numbers; name the targets "
                     "with --labels, or choose another --inner");
  }
}

void Intake::check_features_by(const Sample& measured) const {
  const double mean_square = std::inner_product(measured.mean.begin(), measured.mean.end(),
                                                measured.mean.begin(), measured.variance);
  // A refused value would square to kLargestValue², so this is far on the safe side. NaN fails it.
  const bool vouched = measured.total_rows == extent_.total_rows && mean_square < kLargestValue;
  if (!vouched) agree_on_failure(comm_, [&] { check_features(dataset_.features, place()); });
  if (measured.variance < kSmallestVariance && any_rank(comm_, rows_differ(measured))) {
    throw InputError(origin_.source +
                     ": the rows differ by too little to square; scale both datasets up");
  }
}

}  // namespace otdist
