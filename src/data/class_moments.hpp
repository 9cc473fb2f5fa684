#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "data/class_store.hpp"

namespace otdist {

enum class Variances : std::uint8_t { total, per_feature };

/// The first two moments of the classes that one rank owns, in label order.
struct ClassMoments {
  std::vector<int> owners;  ///< Of every class.
  std::vector<double> origin;
  std::vector<std::uint32_t> labels;
  /// Of a class's row in `values`: its mean less the origin, then its variance or variances.
  std::size_t stride = 0;
  Buffer<double> values;

  [[nodiscard]] std::span<const double> mean(std::size_t index) const {
    return {&values[index * stride], origin.size()};
  }
  [[nodiscard]] std::span<double> variances(std::size_t index) {
    return {&values[index * stride + origin.size()], stride - origin.size()};
  }
  [[nodiscard]] double total_variance(std::size_t index) const {
    const double* const row = &values[index * stride];
    return std::reduce(row + origin.size(), row + stride);
  }
};

/// Collective. An `origin` near the data keeps a large offset from
/// costing the means digits. Equal rows give variances of exactly 0.
ClassMoments class_moments(const Communicator& comm, const Sample& sample,
                           const std::vector<double>& origin, Variances variances);

/// Collective. A row for each class: its mean less the origin, then the roots of its variances.
ClassStore store_means_and_deviations(const Communicator& comm, ClassMoments moments);

}  // namespace otdist
