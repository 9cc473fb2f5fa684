#pragma once

#include <cstddef>
#include <vector>

#include "cost/cost_matrix.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

// Arithmetic on this rank's pieces of vectors.
namespace otdist {

using Vector = std::vector<double>;

inline constexpr std::size_t kVectorGrain = 8192;

/// The vector of `element(k)` for k below `size`.
template <class Element>
Vector tabulate(std::size_t size, Element element) {
  Vector values(size);
  const auto fill = [&](Range range, std::size_t) {
    for (std::size_t k = range.begin; k < range.end; ++k) values[k] = element(k);
  };
  if (size < kVectorGrain) {
    fill({0, size}, 0);
  } else {
    parallel_ranges(size, kVectorGrain, fill);
  }
  return values;
}

/// Collective. The sum of `term(k)` for k below each rank's `size`.
template <class Term>
double sum_over(const Communicator& comm, std::size_t size, Term term) {
  const auto sum_of = [&](Range range) {
    double sum = 0;
    for (std::size_t k = range.begin; k < range.end; ++k) sum += term(k);
    return sum;
  };
  if (size < kVectorGrain) return all_sum(comm, sum_of({0, size}));
  Vector sums(thread_count());
  parallel_ranges(size, kVectorGrain,
                  [&](Range range, std::size_t part) { sums[part] = sum_of(range); });
  return all_sum(comm, std::reduce(sums.begin(), sums.end()));
}

/// Collective.
inline double sum(const Communicator& comm, const Vector& x) {
  return sum_over(comm, x.size(), [&](std::size_t k) { return x[k]; });
}

/// Collective.
inline double dot(const Communicator& comm, const Vector& x, const Vector& y) {
  return sum_over(comm, x.size(), [&](std::size_t k) { return x[k] * y[k]; });
}

/// Collective. The same over rows and columns together.
inline double pairing(const Communicator& comm, const LineValues& masses,
                      const LineValues& values) {
  return dot(comm, masses.rows, values.rows) + dot(comm, masses.columns, values.columns);
}

/// Collective. Σ |mass · value| over rows and columns, to which rounding errors are proportional.
inline double magnitude(const Communicator& comm, const LineValues& masses,
                        const LineValues& values) {
  const auto side = [&](const Vector& x, const Vector& y) {
    return sum_over(comm, x.size(), [&](std::size_t k) { return std::abs(x[k] * y[k]); });
  };
  return side(masses.rows, values.rows) + side(masses.columns, values.columns);
}

/// Collective. Σ |x − y|.
inline double deviation(const Communicator& comm, const Vector& x, const Vector& y) {
  return sum_over(comm, x.size(), [&](std::size_t k) { return std::abs(x[k] - y[k]); });
}

inline Vector product(const Vector& x, const Vector& y) {
  return tabulate(x.size(), [&](std::size_t k) { return x[k] * y[k]; });
}

inline Vector quotient(const Vector& x, const Vector& y) {
  return tabulate(x.size(), [&](std::size_t k) { return x[k] / y[k]; });
}

inline Vector scaled(const Vector& x, double factor) {
  return tabulate(x.size(), [&](std::size_t k) { return factor * x[k]; });
}

/// x + factor · y.
inline Vector added(const Vector& x, double factor, const Vector& y) {
  return tabulate(x.size(), [&](std::size_t k) { return x[k] + factor * y[k]; });
}

}  // namespace otdist
