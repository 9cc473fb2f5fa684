#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "distance/slicing/class_lines.hpp"
#include "distance/slicing/projector.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// The map of one draw: a row at t goes to ψ_0·t + Σ_l ψ_l · E[t^λ_l | its class] / λ_l!.
struct MomentDraw {
  /// Depends on the options, their seed among them, and on `number` alone.
  MomentDraw(const SotddOptions& options, std::size_t number);

  std::vector<float> psi;           ///< Uniform on the unit sphere.
  std::vector<std::size_t> orders;  ///< λ_l, after λ_0 = 1 for t itself.
};

/// The outer rows of both datasets after the map, less a common shift, in units of exp(log_unit).
template <class Real>
struct MomentSlice {
  std::span<Real> a;
  std::span<Real> b;
  double error = 0;  ///< The allowance for rounding in a value.
  double log_unit = 0;
};

/// Works in place, on a slice of the rows of `a` and `b`.
template <class Real>
MomentSlice<Real> moment_transform(const MomentDraw& draw, const Slice<Real>& slice,
                                   const ClassLines& a, const ClassLines& b);

}  // namespace otdist
