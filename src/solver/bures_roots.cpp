#include "solver/bures_roots.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/dense.hpp"

namespace otdist {
namespace {

using kernels::kLanes;
using kernels::RootNode;

/// The trapezoid rule in log t for √x = (2/π) ∫ x / (x + t²) dt, for x from 1e-15 to 1.
struct Quadrature {
  std::vector<RootNode> nodes;
  double error;  ///< Relative.

  Quadrature(double step, double log_top) {
    const double lowest = std::log(1e-8);
    const std::size_t count =
        round_up(static_cast<std::size_t>((log_top - lowest) / step) + 3, kernels::kNodesAtOnce) -
        2;
    const double weight = 2 * step / std::numbers::pi;
    const auto t = [&](double node) { return std::exp(lowest + node * step); };
    for (std::size_t node = 0; node < count; ++node) {
      const double here = t(static_cast<double>(node));
      nodes.push_back({weight * here, square(here)});
    }
    // One node stands for each endless tail, and matches two terms of its series.
    const double first = -1 / std::expm1(-step);
    const double third = -1 / std::expm1(-3 * step);
    nodes.push_back({weight * t(-1) * first, square(t(-1)) * third / first});
    const double top = t(static_cast<double>(count));
    nodes.push_back({weight * top * square(first) / third, square(top) * first / third});
    error = 4.5 * std::exp(-square(std::numbers::pi) / step) + std::pow(top, -5) +
            8 * kRoundoff<double>;
  }
};

const Quadrature& quadrature(RootRule rule) {
  static const Quadrature coarse(0.55, 3);
  static const Quadrature fine(0.26, 7);
  return rule == RootRule::coarse ? coarse : fine;
}

/// Scales each lane's matrix to a trace of 1, and returns the old traces.
kernels::PerLane normalise(kernels::Tridiagonals matrices, std::size_t order) {
  kernels::PerLane traces;
  traces.fill(1e-60);
  for (std::size_t k = 0; k < order * kLanes; k += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) traces[lane] += matrices.diagonal[k + lane];
  }
  kernels::PerLane scales;
  for (std::size_t lane = 0; lane < kLanes; ++lane) scales[lane] = 1 / traces[lane];
  for (std::size_t k = 0; k < order * kLanes; k += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      matrices.diagonal[k + lane] *= scales[lane];
      matrices.off_squared[k + lane] *= square(scales[lane]);
    }
  }
  return traces;
}

void tridiagonalise_by_lapack(double* matrix, std::size_t order, std::size_t stride,
                              kernels::Tridiagonals out) {
  std::vector<double> diagonal(order);
  std::vector<double> off(order);
  std::vector<double> scales(order);
  check_lapack(LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', as_lapack(as_index(order)), matrix,
                              as_lapack(as_index(stride)), diagonal.data(), &off[1],
                              scales.data()));
  for (std::size_t k = 0; k < order; ++k) {
    out.diagonal[k * kLanes] = diagonal[k];
    out.off_squared[k * kLanes] = square(off[k]);
  }
}

}  // namespace

void SingularValueSums::reset(std::size_t rows) {
  in_lanes_ = rows <= kMostRowsInLanes;
  const std::size_t entry = in_lanes_ ? kLanes : 1;
  const std::size_t padded = round_up(rows, kLanes);
  // An odd number of cache lines to a row spreads a column over the cache's sets.
  stride_ = in_lanes_ ? padded + 1 : padded | kLanes;
  const auto grow = [](Buffer<double>& buffer, std::size_t size) {
    if (buffer.size() < size) buffer = Buffer<double>(size, 0.0);
  };
  grow(grams_, padded * stride_ * entry);
  grow(work_, 4 * padded * entry);
  grow(tridiagonals_, 2 * padded * kLanes);
  most_columns_ = rows;
  size_ = 0;
}

void SingularValueSums::add(kernels::PaddedRows<double> matrix) {
  const std::size_t entry = in_lanes_ ? kLanes : 1;
  kernels::dot_products(matrix, matrix, {&grams_[size_], stride_ * entry, entry}, true);
  most_columns_ = std::max(most_columns_, matrix.stride);
  orders_[size_++] = static_cast<double>(matrix.count);
}

void SingularValueSums::tridiagonalise(std::size_t order, kernels::Tridiagonals out) {
  if (in_lanes_) {
    kernels::tridiagonalise_lanes(grams_.data(), orders_, order, stride_, out, work_.data());
    return;
  }
  std::fill_n(out.diagonal, order * kLanes, 0.0);
  std::fill_n(out.off_squared, order * kLanes, 0.0);
  if (order < kFewestRowsForLapack) {
    kernels::tridiagonalise(grams_.data(), order, stride_, out, work_.data());
  } else {
    tridiagonalise_by_lapack(grams_.data(), order, stride_, out);
  }
}

std::array<Interval, kLanes> SingularValueSums::finish(RootRule rule) {
  std::fill(orders_.begin() + static_cast<std::ptrdiff_t>(size_), orders_.end(), 0.0);
  const auto order = static_cast<std::size_t>(std::ranges::max(orders_));
  const kernels::Tridiagonals matrices{tridiagonals_.data(), &tridiagonals_[order * kLanes]};
  tridiagonalise(order, matrices);
  const kernels::PerLane traces = normalise(matrices, order);

  // Each eigenvalue λ is off by at most `noise`. So √(λ + 2·noise) exceeds the true root, and by at
  // most 3·noise / √(λ + 2·noise); one more `noise` covers the quadrature's lower tail.
  const double noise = (8 + std::sqrt(static_cast<double>(most_columns_))) * kRoundoff<double>;
  const Quadrature& sum = quadrature(rule);
  const kernels::RootTraces roots =
      kernels::root_traces(matrices, orders_, order, 2 * noise, sum.nodes);
  std::array<Interval, kLanes> bounds;
  for (std::size_t lane = 0; lane < size_; ++lane) {
    const double unit = std::sqrt(traces[lane]);
    const double lower = roots.root[lane] * (1 - sum.error) - 4 * noise * roots.inverse_root[lane];
    bounds[lane] = {std::max(lower, 0.0) * unit, roots.root[lane] * (1 + sum.error) * unit};
  }
  size_ = 0;
  return bounds;
}

}  // namespace otdist
