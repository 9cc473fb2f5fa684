#include "solver/line_staircase.hpp"

#include <cmath>
#include <functional>

#include "otdist/error.hpp"

namespace otdist {
namespace {

constexpr std::size_t kMostPoints = std::size_t{1} << 31;
constexpr double kWholeMass = 0x1p62;
/// 16 roundoffs of the whole mass, for the sum by which the weights were divided.
constexpr std::int64_t kScalingSlack = std::int64_t{1} << 13;

bool all_equal(std::span<const double> weights) {
  return std::ranges::adjacent_find(weights, std::not_equal_to()) == weights.end();
}

std::vector<std::int64_t> whole_masses(std::span<const double> weights) {
  std::vector<std::int64_t> masses(weights.size());
  std::ranges::transform(weights, masses.begin(),
                         [](double weight) { return std::llround(weight * kWholeMass); });
  return masses;
}

}  // namespace

LineMasses::LineMasses(std::span<const double> weights_a, std::span<const double> weights_b)
    : even(all_equal(weights_a) && all_equal(weights_b)) {
  if (std::max(weights_a.size(), weights_b.size()) > kMostPoints) {
    throw InputError("transport on a line takes at most 2^31 rows a dataset; use --max-samples");
  }
  const auto n = static_cast<std::int64_t>(weights_a.size());
  const auto m = static_cast<std::int64_t>(weights_b.size());
  if (even) {
    a.assign(weights_a.size(), m);
    b.assign(weights_b.size(), n);
    unit = 1 / static_cast<double>(n * m);
  } else {
    a = whole_masses(weights_a);
    b = whole_masses(weights_b);
    unit = 1 / kWholeMass;
    slack = kScalingSlack + n + m;
  }
}

}  // namespace otdist
