#include "distance/slicing/moment_transform.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "distance/slicing/directions.hpp"
#include "solver/line_kernels.hpp"

namespace otdist {
namespace {

constexpr std::uint64_t kMomentStream = 0x707369;

/// A Poisson count given that it is not 0: the arrivals of a unit-rate process up to time `rate`.
std::size_t positive_poisson(RandomStream& random, double rate) {
  while (true) {
    std::size_t arrivals = 0;
    const double end = std::exp(-rate);
    double left = random.uniform();
    while (left > end) {
      left *= random.uniform();
      ++arrivals;
    }
    if (arrivals > 0) return arrivals;
  }
}

/// A draw's map in terms of s = t / top, where no |t| exceeds `top`, and in units of its largest
/// term. Whatever the features' size and the orders, no coefficient is then far above 1.
struct ScaledMap {
  ScaledMap(const MomentDraw& draw, double top) : polynomial(std::ranges::max(draw.orders) + 1) {
    std::vector<double> log_terms(polynomial.size());  // Of top^order / order!.
    for (std::size_t order = 1; order < log_terms.size(); ++order) {
      log_terms[order] = log_terms[order - 1] + std::log(top / static_cast<double>(order));
    }
    for (const std::size_t order : draw.orders) log_unit = std::max(log_unit, log_terms[order]);
    const auto term = [&](std::size_t l) {
      return draw.psi[l] * std::exp(log_terms[draw.orders[l]] - log_unit);
    };
    slope = term(0);
    steepness = std::abs(slope);
    for (std::size_t l = 1; l < draw.orders.size(); ++l) {
      polynomial[draw.orders[l]] += term(l);
      steepness += static_cast<double>(draw.orders[l]) * std::abs(term(l));
    }
  }

  std::vector<double> polynomial;  ///< Whose class mean is the sum over the moments.
  double slope = 0;                ///< Of the row's own term.
  double steepness = 0;            ///< Bounds the map's slope and size for |s| ≤ 1.
  double log_unit = -kInfinity;
};

/// Subtracts `origin` and returns the largest size that is left.
double move_origin(std::vector<double>& shifts, double origin) {
  for (double& shift : shifts) shift -= origin;
  return kernels::largest_magnitude(shifts.data(), shifts.size());
}

}  // namespace

MomentDraw::MomentDraw(const SotddOptions& options, std::size_t number)
    : psi(static_cast<std::size_t>(options.moments) + 1), orders(psi.size(), 1) {
  RandomStream random(hash_pair(options.data.seed, kMomentStream), number);
  draw_on_sphere(random, psi);
  for (std::size_t l = 1; l < orders.size(); ++l) {
    const bool fixed = options.moment_orders == MomentOrders::fixed;
    orders[l] = fixed ? l : positive_poisson(random, static_cast<double>(l));
  }
}

template <class Real>
MomentSlice<Real> moment_transform(const MomentDraw& draw, const Slice<Real>& slice,
                                   const ClassLines& a, const ClassLines& b) {
  const double top = std::abs(slice.offset) + slice.unit * (slice.reach + slice.error);
  const kernels::Affine to_s{slice.offset / top, slice.unit / top};
  const ScaledMap map(draw, top);
  std::vector<double> shifts_a = a.class_means(map.polynomial, to_s, slice.a);
  std::vector<double> shifts_b = b.class_means(map.polynomial, to_s, slice.b);

  // What all rows share does not count, and must not use up the digits of a float.
  const double origin = shifts_a[0];
  const double widest_shift =
      std::max(move_origin(shifts_a, origin), move_origin(shifts_b, origin));
  const double slope = map.slope * to_s.slope;

  const double sum_roundings = 8 + std::sqrt(static_cast<double>(slice.a.size() + slice.b.size()));
  const double error_before_map = to_s.slope * slice.error + sum_roundings * kRoundoff<double>;
  const double error = map.steepness * error_before_map + 4 * kRoundoff<Real> * widest_shift;
  return {a.shift_outer_rows(slope, shifts_a, slice.a),
          b.shift_outer_rows(slope, shifts_b, slice.b), error, map.log_unit};
}

template MomentSlice<float> moment_transform(const MomentDraw&, const Slice<float>&,
                                             const ClassLines&, const ClassLines&);
template MomentSlice<double> moment_transform(const MomentDraw&, const Slice<double>&,
                                              const ClassLines&, const ClassLines&);

}  // namespace otdist
