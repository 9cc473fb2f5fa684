#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "solver/bures_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/bures_spectra.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace otdist::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::CappedTag<double, kLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

/// The rows that one pass over the columns updates.
constexpr std::size_t kRowsAtOnce = 4;

/// One matrix, whose vectors run along its rows.
struct AlongRows {
  static constexpr std::size_t kEntry = 1;
  static constexpr std::size_t kBlock = kLanes;
  static HWY_INLINE std::size_t step() { return hn::Lanes(kTag); }
  static HWY_INLINE Vector get(const double* entry) { return hn::Set(kTag, *entry); }
  static HWY_INLINE void put(Vector v, double* entry) { *entry = hn::GetLane(v); }
  static HWY_INLINE Vector total(Vector v) { return hn::SumOfLanes(kTag, v); }
};

/// A matrix in each lane.
struct AcrossLanes {
  static constexpr std::size_t kEntry = kLanes;
  static constexpr std::size_t kBlock = kRowsAtOnce;
  static HWY_INLINE std::size_t step() { return kLanes; }
  static HWY_INLINE Vector get(const double* entry) { return hn::Load(kTag, entry); }
  static HWY_INLINE void put(Vector v, double* entry) { hn::Store(v, kTag, entry); }
  static HWY_INLINE Vector total(Vector v) { return v; }
};

/// Householder's reduction, from the last row up. Each step's update A −= v·wᵀ + w·vᵀ is put off
/// until the next step's product p = A·u reads the matrix, so that a step passes over it once.
/// Only the lower triangle is kept, and whole blocks on the diagonal: no loop has a ragged end.
template <class Layout>
class Reduction {
 public:
  Reduction(double* matrix, std::size_t order, std::size_t stride, double* work)
      : matrix_(matrix),
        order_(order),
        stride_(stride * kEntry),
        v_(work),
        w_(v_ + end_of(order)),
        u_(w_ + end_of(order)),
        p_(u_ + end_of(order)) {}

  HWY_INLINE void run(Vector orders, Tridiagonals out) {
    complete_blocks(orders);
    clear(v_, 0, order_);
    clear(w_, 0, order_);
    for (std::size_t last = order_ - 1; last > 0; --last) {
      const Vector tau = reflect(last, out);
      for (std::size_t row = 0; row < last; row += kRowsAtOnce) update_and_multiply(row);
      finish_step(last, tau);
    }
    update_row(0);
    Layout::put(Layout::get(u_), out.diagonal);
    Layout::put(hn::Zero(kTag), out.off_squared);
  }

 private:
  static constexpr std::size_t kEntry = Layout::kEntry;
  static constexpr std::size_t kBlock = Layout::kBlock;

  /// The offset past the block that holds the last of `count` entries.
  static HWY_INLINE std::size_t end_of(std::size_t count) {
    return round_up(count, kBlock) * kEntry;
  }
  static HWY_INLINE Vector load(const double* x) { return hn::Load(kTag, x); }
  [[nodiscard]] HWY_INLINE double* at(std::size_t row, std::size_t column) const {
    return matrix_ + row * stride_ + column * kEntry;
  }

  static HWY_INLINE void clear(double* x, std::size_t from, std::size_t count) {
    for (std::size_t k = from * kEntry; k < end_of(count); k += kEntry) {
      Layout::put(hn::Zero(kTag), x + k);
    }
  }

  static HWY_INLINE Vector dot(const double* x, const double* y, std::size_t count) {
    Vector sum = hn::Zero(kTag);
    for (std::size_t k = 0; k < end_of(count); k += Layout::step()) {
      sum = hn::MulAdd(load(x + k), load(y + k), sum);
    }
    return Layout::total(sum);
  }

  /// Zeroes the rows past each matrix's order, and mirrors the blocks on the diagonal.
  HWY_INLINE void complete_blocks(Vector orders) {
    for (std::size_t row = 0; row < round_up(order_, kBlock); ++row) {
      const auto inside = hn::Lt(hn::Set(kTag, static_cast<double>(row)), orders);
      const std::size_t block = row - row % kBlock;
      for (std::size_t column = hn::AllTrue(kTag, inside) ? block : 0; column <= row; ++column) {
        const Vector entry = hn::IfThenElseZero(inside, Layout::get(at(row, column)));
        Layout::put(entry, at(row, column));
        if (column >= block) Layout::put(entry, at(column, row));
      }
    }
  }

  /// u = the row, with the update that is due.
  HWY_INLINE void update_row(std::size_t row) {
    const Vector v = Layout::get(v_ + row * kEntry);
    const Vector w = Layout::get(w_ + row * kEntry);
    for (std::size_t k = 0; k < end_of(row + 1); k += Layout::step()) {
      const Vector entry = hn::NegMulAdd(v, load(w_ + k), load(at(row, 0) + k));
      hn::Store(hn::NegMulAdd(w, load(v_ + k), entry), kTag, u_ + k);
    }
  }

  /// Finds u and τ such that I − τ·u·uᵀ leaves row `last` one entry beside the diagonal.
  HWY_INLINE Vector reflect(std::size_t last, Tridiagonals out) {
    update_row(last);
    Layout::put(Layout::get(u_ + last * kEntry), out.diagonal + last * kLanes);
    clear(u_, last, last + 1);
    const Vector squared = dot(u_, u_, last);
    Layout::put(squared, out.off_squared + last * kLanes);

    const Vector beside = Layout::get(u_ + (last - 1) * kEntry);
    const Vector norm = hn::CopySign(hn::Sqrt(squared), beside);
    Layout::put(hn::Add(beside, norm), u_ + (last - 1) * kEntry);
    const Vector negligible = hn::Set(kTag, 1e-200);
    const Vector half = hn::Max(hn::MulAdd(norm, beside, squared), negligible);
    return hn::IfThenElseZero(hn::Gt(squared, negligible), hn::Div(hn::Set(kTag, 1.0), half));
  }

  HWY_INLINE void update_and_multiply(std::size_t first) {
    Vector v[kRowsAtOnce];
    Vector w[kRowsAtOnce];
    Vector u[kRowsAtOnce];
    Vector sums[kRowsAtOnce];
    for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
      v[i] = Layout::get(v_ + (first + i) * kEntry);
      w[i] = Layout::get(w_ + (first + i) * kEntry);
      u[i] = Layout::get(u_ + (first + i) * kEntry);
      sums[i] = hn::Zero(kTag);
    }
    // Copies, since for all the compiler knows a vector store may change the members.
    const Reduction self = *this;
    double* const rows = at(first, 0);
    const std::size_t block = (first - first % kBlock) * kEntry;
    for (std::size_t k = 0; k < block + kBlock * kEntry; k += Layout::step()) {
      const Vector vs = load(self.v_ + k);
      const Vector ws = load(self.w_ + k);
      const Vector us = load(self.u_ + k);
      Vector mirrored = load(self.p_ + k);
      for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
        double* const place = rows + i * self.stride_ + k;
        const Vector entry = hn::NegMulAdd(w[i], vs, hn::NegMulAdd(v[i], ws, load(place)));
        hn::Store(entry, kTag, place);
        sums[i] = hn::MulAdd(entry, us, sums[i]);
        mirrored = hn::MulAdd(entry, u[i], mirrored);
      }
      if (k < block) hn::Store(mirrored, kTag, self.p_ + k);
    }
    for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
      Layout::put(Layout::total(sums[i]), self.p_ + (first + i) * kEntry);
    }
  }

  /// Makes the next update from u and p = A·u.
  HWY_INLINE void finish_step(std::size_t count, Vector tau) {
    clear(p_, count, count);
    const Vector along = hn::Mul(hn::Mul(hn::Set(kTag, 0.5), tau), dot(p_, u_, count));
    for (std::size_t k = 0; k < end_of(count); k += Layout::step()) {
      hn::Store(hn::Mul(tau, hn::NegMulAdd(along, load(u_ + k), load(p_ + k))), kTag, w_ + k);
    }
    std::swap(u_, v_);
  }

  double* matrix_;
  std::size_t order_;
  std::size_t stride_;
  double* v_;
  double* w_;
  double* u_;
  double* p_;
};

void reduce_one(double* matrix, std::size_t order, std::size_t stride, Tridiagonals out,
                double* work) {
  Reduction<AlongRows>(matrix, order, stride, work)
      .run(hn::Set(kTag, static_cast<double>(order)), out);
}

void reduce_lanes(double* matrices, const PerLane& orders, std::size_t order, std::size_t stride,
                  Tridiagonals out, double* work) {
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(kTag)) {
    Reduction<AcrossLanes>(matrices + lane, order, stride, work)
        .run(hn::LoadU(kTag, &orders[lane]), {out.diagonal + lane, out.off_squared + lane});
  }
}

/// For M = T + shift, the pivots q of M + pole and their slopes q' in the pole give
/// tr (M + pole)⁻¹ = Σ q'/q, and tr M·(M + pole)⁻¹ = Σ (q − pole·q')/q without cancellation.
HWY_INLINE void add_nodes(Tridiagonals matrices, Vector orders, std::size_t order, double shift,
                          const RootNode* nodes, Vector& root, Vector& inverse_root) {
  const Vector one = hn::Set(kTag, 1.0);
  Vector inverse[kNodesAtOnce];
  Vector ratio[kNodesAtOnce];
  Vector roots[kNodesAtOnce];
  Vector ratios[kNodesAtOnce];
  for (std::size_t n = 0; n < kNodesAtOnce; ++n) {
    inverse[n] = ratio[n] = roots[n] = ratios[n] = hn::Zero(kTag);
  }
  for (std::size_t i = 0; i < order; ++i) {
    const auto inside = hn::Lt(hn::Set(kTag, static_cast<double>(i)), orders);
    const Vector diagonal =
        hn::Add(hn::Load(kTag, matrices.diagonal + i * kLanes), hn::Set(kTag, shift));
    const Vector off = hn::Load(kTag, matrices.off_squared + i * kLanes);
    for (std::size_t n = 0; n < kNodesAtOnce; ++n) {
      const Vector pole = hn::Set(kTag, nodes[n].pole);
      const Vector link = hn::Mul(off, inverse[n]);
      const Vector rest = hn::Sub(diagonal, link);
      const Vector slope = hn::Mul(link, ratio[n]);
      inverse[n] = hn::IfThenElseZero(inside, hn::Div(one, hn::Add(rest, pole)));
      ratio[n] = hn::MulAdd(slope, inverse[n], inverse[n]);
      ratios[n] = hn::Add(ratios[n], ratio[n]);
      roots[n] = hn::MulAdd(hn::NegMulAdd(pole, slope, rest), inverse[n], roots[n]);
    }
  }
  for (std::size_t n = 0; n < kNodesAtOnce; ++n) {
    root = hn::MulAdd(hn::Set(kTag, nodes[n].weight), roots[n], root);
    inverse_root = hn::MulAdd(hn::Set(kTag, nodes[n].weight), ratios[n], inverse_root);
  }
}

RootTraces integrate(Tridiagonals matrices, const PerLane& orders, std::size_t order, double shift,
                     std::span<const RootNode> nodes) {
  RootTraces traces{};
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(kTag)) {
    Vector root = hn::Zero(kTag);
    Vector inverse_root = hn::Zero(kTag);
    for (std::size_t node = 0; node < nodes.size(); node += kNodesAtOnce) {
      add_nodes({matrices.diagonal + lane, matrices.off_squared + lane},
                hn::LoadU(kTag, &orders[lane]), order, shift, &nodes[node], root, inverse_root);
    }
    hn::StoreU(root, kTag, &traces.root[lane]);
    hn::StoreU(inverse_root, kTag, &traces.inverse_root[lane]);
  }
  return traces;
}

}  // namespace
}  // namespace otdist::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace otdist::kernels {

HWY_EXPORT(reduce_one);
HWY_EXPORT(reduce_lanes);
HWY_EXPORT(integrate);

void tridiagonalise(double* matrix, std::size_t order, std::size_t stride, Tridiagonals out,
                    double* work) {
  HWY_DYNAMIC_DISPATCH(reduce_one)(matrix, order, stride, out, work);
}

void tridiagonalise_lanes(double* matrices, const PerLane& orders, std::size_t order,
                          std::size_t stride, Tridiagonals out, double* work) {
  HWY_DYNAMIC_DISPATCH(reduce_lanes)(matrices, orders, order, stride, out, work);
}

RootTraces root_traces(Tridiagonals matrices, const PerLane& orders, std::size_t order,
                       double shift, std::span<const RootNode> nodes) {
  return HWY_DYNAMIC_DISPATCH(integrate)(matrices, orders, order, shift, nodes);
}

}  // namespace otdist::kernels
#endif
