#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>
#include <span>

#include "core/buffer.hpp"

namespace otdist {

/// Vector sorts of finite floats or doubles. It keeps its memory between calls, so each thread
/// needs its own.
class LineSorter {
 public:
  template <class Real>
  void sort(std::span<Real> points) const {
    sorter_(points.data(), points.size(), hwy::SortAscending());
  }

  /// Also gives the running sums of `masses`, taken in the points' new order.
  template <class Real>
  void sort(std::span<Real> points, std::span<const std::int64_t> masses,
            Buffer<std::int64_t>& ends);

  /// After a sort with masses, where each point was before. Equal points keep their order.
  [[nodiscard]] std::span<const std::uint32_t> origins() const { return origins_; }

 private:
  void sort_with_origins(std::span<float> points);
  void sort_with_origins(std::span<double> points);

  hwy::Sorter sorter_;
  Buffer<std::uint64_t> narrow_keys_;
  Buffer<hwy::uint128_t> wide_keys_;
  Buffer<std::uint32_t> origins_;
};

}  // namespace otdist
