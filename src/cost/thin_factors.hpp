#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/buffer.hpp"

namespace otdist {

/// Gaussian classes of a few rows each, whose covariances are FᵀF with F of low rank. In many
/// dimensions two such F barely overlap, which their diagonals cannot show.
struct ThinFactors {
  struct Label {
    double mean_length = 0;
    double norm = 0;    ///< Frobenius, of F.
    double slack = 0;   ///< How far this Gaussian may be from the class's true one.
    bool thin = false;  ///< If not, F is left out.
    std::size_t first_row = 0;
    std::size_t rank = 0;
  };

  std::size_t width = 0;
  std::vector<Label> labels;
  Buffer<float> means;  ///< One row for each label, at length 1.
  Buffer<float> rows;   ///< Of each F / norm.
};

/// Lower bounds on W² between the labels `rows` of `a` and `columns` of `b`, row-major. They rest
/// on ‖F·F′ᵀ‖₁ ≤ √rank · ‖F·F′ᵀ‖₂ for the singular values, so one product serves all the pairs.
std::vector<double> thin_bounds(const ThinFactors& a, std::span<const std::size_t> rows,
                                const ThinFactors& b, std::span<const std::size_t> columns);

}  // namespace otdist
