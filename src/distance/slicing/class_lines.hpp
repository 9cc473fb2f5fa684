#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "data/prepare.hpp"
#include "distance/slicing/kernels.hpp"

namespace otdist {

/// A dataset's rows in an order that puts each rank's rows of a class side by side on a slice, and
/// the work on such a slice that goes class by class.
class ClassLines {
 public:
  /// Collective.
  ClassLines(const Communicator& comm, const Prepared& data);

  /// This rank's rows, to be projected.
  [[nodiscard]] const Rows& rows() const { return rows_; }
  /// Of all ranks' outer rows, in the order that `shift_outer_rows` leaves them.
  [[nodiscard]] const std::vector<double>& outer_weights() const { return outer_weights_; }

  /// Each class's weighted mean of P(map(value)), over all its rows.
  template <class Real>
  [[nodiscard]] std::vector<double> class_means(std::span<const double> polynomial,
                                                kernels::Affine map, std::span<Real> line) const {
    std::vector<double> means(classes_);
    for (const Stretch& stretch : stretches_) {
      const Range rows = stretch.rows;
      means[stretch.label] += kernels::polynomial_sum(polynomial, map, &line[rows.begin],
                                                      &shares_[rows.begin], rows.size());
    }
    return means;
  }

  /// Overwrites the start of `line` with slope · value + shifts[class] for the outer rows.
  template <class Real>
  [[nodiscard]] std::span<Real> shift_outer_rows(double slope, std::span<const double> shifts,
                                                 std::span<Real> line) const {
    std::size_t kept = 0;
    for (const Stretch& stretch : stretches_) {
      if (!stretch.outer) continue;
      kernels::apply_affine({shifts[stretch.label], slope}, &line[stretch.rows.begin],
                            stretch.rows.size(), &line[kept]);
      kept += stretch.rows.size();
    }
    return line.first(kept);
  }

 private:
  struct Stretch {
    Range rows;
    std::uint32_t label;
    bool outer;
  };

  Rows rows_;
  std::size_t classes_;
  std::vector<Stretch> stretches_;
  std::vector<double> shares_;  ///< Each row's share of its class's weight.
  std::vector<double> outer_weights_;
};

}  // namespace otdist
