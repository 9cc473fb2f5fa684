#include "exact/shortest_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "support/datasets.hpp"

namespace otdist::testing {
namespace {

using Values = std::vector<double>;

constexpr double kNoMass = 1e-15;

Values weights_of(const Dataset& dataset) {
  Values weights = dataset.weights.empty() ? Values(dataset.features.rows, 1) : dataset.weights;
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

/// Rows are nodes 0 to n − 1, and columns follow.
class Residual {
 public:
  explicit Residual(const Problem& problem)
      : costs_(problem.costs),
        n_(problem.a.size()),
        m_(problem.b.size()),
        left_(problem.a),
        plan_(costs_.size()),
        heights_(n_ + m_) {
    left_.insert(left_.end(), problem.b.begin(), problem.b.end());
  }

  double solve() {
    for (std::size_t row = 0; row < n_; ++row) {
      while (left_[row] > kNoMass && augment(row)) {
      }
    }
    return std::inner_product(plan_.begin(), plan_.end(), costs_.begin(), 0.0);
  }

 private:
  [[nodiscard]] std::size_t entry(std::size_t u, std::size_t v) const {
    return std::min(u, v) * m_ + std::max(u, v) - n_;
  }

  /// Dijkstra's search, up to the nearest column with room. Returns n + m if there is none.
  std::size_t search(std::size_t source, std::vector<std::size_t>& previous) {
    Values distances(n_ + m_, kInfinity);
    Values open = distances;
    distances[source] = 0;
    std::size_t u = source;
    while (u < n_ || left_[u] <= kNoMass) {
      for (std::size_t v = u < n_ ? n_ : 0; v < (u < n_ ? n_ + m_ : n_); ++v) {
        if (u >= n_ && plan_[entry(u, v)] <= 0) continue;
        const double cost = (u < n_ ? 1 : -1) * costs_[entry(u, v)];
        const double distance = distances[u] + std::max(cost + heights_[u] - heights_[v], 0.0);
        if (distance >= distances[v]) continue;
        distances[v] = open[v] = distance;
        previous[v] = u;
      }
      u = static_cast<std::size_t>(std::ranges::min_element(open) - open.begin());
      if (open[u] == kInfinity) return n_ + m_;
      open[u] = kInfinity;
    }
    for (std::size_t v = 0; v < n_ + m_; ++v) heights_[v] += std::min(distances[v], distances[u]);
    return u;
  }

  bool augment(std::size_t source) {
    std::vector<std::size_t> previous(n_ + m_);
    const std::size_t sink = search(source, previous);
    if (sink == n_ + m_) return false;
    double mass = std::min(left_[source], left_[sink]);
    for (std::size_t v = sink; v != source; v = previous[v]) {
      if (v < n_) mass = std::min(mass, plan_[entry(previous[v], v)]);
    }
    for (std::size_t v = sink; v != source; v = previous[v]) {
      plan_[entry(previous[v], v)] += v < n_ ? -mass : mass;
    }
    left_[source] -= mass;
    left_[sink] -= mass;
    return true;
  }

  const Values& costs_;
  std::size_t n_;
  std::size_t m_;
  Values left_;
  Values plan_;
  Values heights_;
};

}  // namespace

Problem problem_between(const Dataset& a, const Dataset& b, double p) {
  Problem problem{.a = weights_of(a), .b = weights_of(b)};
  const Values x = values_of(a);
  const Values y = values_of(b);
  const std::size_t width = a.features.width;
  for (std::size_t i = 0; i < problem.a.size(); ++i) {
    for (std::size_t j = 0; j < problem.b.size(); ++j) {
      double squared = 0;
      for (std::size_t k = 0; k < width; ++k)
        squared += square(x[i * width + k] - y[j * width + k]);
      problem.costs.push_back(power_of_root(squared, p));
    }
  }
  return problem;
}

double least_cost(const Problem& problem) { return Residual(problem).solve(); }

double entropic_cost(const Problem& problem, double epsilon) {
  const std::size_t n = problem.a.size();
  const std::size_t m = problem.b.size();
  Values kernel = problem.costs;
  for (double& value : kernel) value = std::exp(-value / epsilon);
  Values u(n, 1);
  Values v(m, 1);
  for (int iteration = 0; iteration < 500; ++iteration) {
    Values sums(m);
    for (std::size_t i = 0; i < n; ++i) {
      double sum = 0;
      for (std::size_t j = 0; j < m; ++j) sum += kernel[i * m + j] * problem.b[j] * v[j];
      u[i] = 1 / sum;
      for (std::size_t j = 0; j < m; ++j) sums[j] += kernel[i * m + j] * problem.a[i] * u[i];
    }
    for (std::size_t j = 0; j < m; ++j) v[j] = 1 / sums[j];
  }
  double cost = 0;
  for (std::size_t i = 0; i < n; ++i) cost += epsilon * problem.a[i] * std::log(u[i]);
  for (std::size_t j = 0; j < m; ++j) cost += epsilon * problem.b[j] * std::log(v[j]);
  return cost;
}

}  // namespace otdist::testing
