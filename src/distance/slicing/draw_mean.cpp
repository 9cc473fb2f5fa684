#include "distance/slicing/draw_mean.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/arithmetic.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

/// Past this share of the cost, a few draws carry the mean and the error itself is unreliable.
constexpr double kMeaninglessError = 0.2;

}  // namespace

void DrawMean::add(double distance) {
  if (distance > largest_) {
    const double shrink = std::pow(largest_ / distance, p_);
    mean_ *= shrink;
    squared_deviations_ *= square(shrink);
    largest_ = distance;
  }
  const double cost = distance == 0 ? 0 : std::pow(distance / largest_, p_);
  const double deviation = cost - mean_;
  mean_ += deviation / static_cast<double>(++draws_);
  squared_deviations_ += deviation * (cost - mean_);
}

void DrawMean::report(Result& result) const {
  const double distance = largest_ * std::pow(mean_, 1 / p_);
  const double cost = std::pow(distance, p_);
  if (!std::isfinite(cost)) {
    throw InputError(fmt::format(
        "the cost is past 1e308, the largest float64; use --preprocess standardize, or lower {}",
        result.measure == "sotdd" ? "--moments or --p" : "--p"));
  }
  result.distance = distance;
  result.cost = cost;
  if (draws_ < 2) return;
  const auto count = static_cast<double>(draws_);
  const double error = std::sqrt(squared_deviations_ / (count * (count - 1)));
  result.standard_error = mean_ == 0 ? 0 : cost * (error / mean_);
}

void note_sampling_error(Result& result) {
  if (!result.standard_error) {
    result.notes.emplace_back("One projection gives no standard error; raise --projections.");
  } else if (*result.standard_error > kMeaninglessError * *result.cost) {
    result.notes.push_back(fmt::format(
        "The standard error is {:.0f}% of the cost, so the value means little. Raise "
        "--projections{}.",
        100 * (*result.standard_error / *result.cost),
        result.measure == "sotdd"
            ? "; if the features are large, scale them down or lower --moments, since a few draws' "
              "high moments then outweigh all others"
            : ""));
  }
}

}  // namespace otdist
