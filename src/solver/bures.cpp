#include "solver/bures.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "data/row_kernels.hpp"
#include "solver/bures_dense.hpp"
#include "solver/bures_roots.hpp"

namespace otdist {
namespace {

using kernels::kLanes;
using kernels::PaddedRows;

double root_of(std::size_t count) { return std::sqrt(static_cast<double>(count)); }

/// Grows by doubling, so that a run of slightly larger needs touches no new pages.
template <class Real>
Real* room_for(Buffer<Real>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer = Buffer<Real>(std::max(size, 2 * buffer.size()));
  return buffer.data();
}

/// Factors' rows as the kernels read them. The last `Slots` neighbours in memory are kept for later
/// pairs, if they are small enough for all to stay in cache.
template <class Real, std::size_t Slots>
class PackedFactors {
 public:
  PaddedRows<Real> of(const Factor& factor) {
    constexpr std::size_t kSmallBytes = std::size_t{1} << 18;
    const std::size_t stride = round_up(factor.width, kLanes * sizeof(double) / sizeof(Real));
    const bool small = factor.rank * stride * sizeof(Real) <= kSmallBytes;
    Slot& slot =
        slots_[small ? std::bit_cast<std::uintptr_t>(&factor) / sizeof(Factor) % Slots : 0];
    if (std::exchange(slot.factor, &factor) != &factor) {
      factor.write(room_for(slot.values, factor.rank * stride), stride, scratch_);
    }
    return {slot.values.data(), factor.rank, stride};
  }

 private:
  struct Slot {
    const Factor* factor = nullptr;
    Buffer<Real> values;
  };

  std::array<Slot, Slots> slots_;
  std::vector<double> scratch_;
};

/// What is known of a pair before its overlap: the sum of the singular values of F·F'ᵀ, over the
/// norms of both. The overlap lies in [0, 1].
struct Pair {
  const Factor* first = nullptr;
  const Factor* second = nullptr;
  double shift = 0;  ///< |μ − μ'|².
  Interval* result = nullptr;

  [[nodiscard]] std::size_t order() const { return std::min(first->rank, second->rank); }

  /// How far rounding the product in `Real` may move the overlap. An error of one size in all
  /// entries moves each singular value by that much, hence the root of their number.
  template <class Real>
  [[nodiscard]] double product_error() const {
    const double width = root_of(first->width);
    return kRoundoff<Real> * (width + (2 + root_of(order())) * (1 + width / 16));
  }

  [[nodiscard]] double squared_at(double overlap) const {
    return shift + square(first->norm - second->norm) +
           2 * first->norm * second->norm * (1 - std::clamp(overlap, 0.0, 1.0));
  }

  /// Widens bounds for the two factors into bounds for the two classes.
  [[nodiscard]] Interval with_slack(Interval squared) const {
    const double rounding = (4 + root_of(first->width)) * kRoundoff<double>;
    const double slack = first->slack + second->slack;
    const double lower = std::sqrt(std::max(squared.lower, 0.0)) * (1 - rounding) - slack;
    return {square(std::max(lower, 0.0)),
            square(std::sqrt(squared.upper) * (1 + rounding) + slack)};
  }
};

}  // namespace

class BuresSolver::Engine {
 public:
  explicit Engine(const BuresOptions& options) : options_(options) {}

  void solve(std::span<const FactorPair> pairs, std::span<Interval> squared) {
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      const auto [first, second] = pairs[k];
      start({first, second, kernels::squared_distance(first->mean, second->mean, first->width),
             &squared[k]});
    }
    for (Batch& batch : narrow_.batches) finish<float>(batch);
    for (const Pair& pair : retries_) enqueue<double>(pair);
    retries_.clear();
    for (Batch& batch : wide_.batches) finish<double>(batch);
  }

 private:
  struct Batch {
    SingularValueSums sums;
    std::array<Pair, kLanes> pairs;
  };

  /// Pairs of similar order wait in one batch until it is full. The last takes the large ones.
  template <class Real>
  struct Tier {
    PackedFactors<Real, 1> firsts;
    PackedFactors<Real, 64> seconds;
    std::array<Batch, SingularValueSums::kMostRowsInLanes / kLanes + 1> batches;
  };

  template <class Real>
  Tier<Real>& tier() {
    if constexpr (std::is_same_v<Real, float>) {
      return narrow_;
    } else {
      return wide_;
    }
  }

  /// How wide bounds on W² may be, near `squared`.
  [[nodiscard]] double allowance(double squared) const {
    const double power = power_of_root(squared, options_.p);
    const double relative = std::min(options_.relative, options_.absolute / power);
    return squared * relative * 2 / options_.p;
  }

  [[nodiscard]] bool accurate(Interval squared) const {
    const double lower = power_of_root(squared.lower, options_.p);
    return power_of_root(squared.upper, options_.p) - lower <=
           std::min(options_.relative * lower, options_.absolute);
  }

  void start(const Pair& pair) {
    if (pair.order() == 0) {
      *pair.result = pair.with_slack({pair.squared_at(0), pair.squared_at(0)});
    } else if (options_.root == MatrixRoot::newton_schulz) {
      solve_by_newton_schulz(pair);
    } else if (float_may_do(pair)) {
      enqueue<float>(pair);
    } else {
      enqueue<double>(pair);
    }
  }

  [[nodiscard]] bool float_may_do(const Pair& pair) const {
    constexpr double kLikelyOverlap = 0.6;
    return options_.precision == Precision::automatic &&
           4 * pair.first->norm * pair.second->norm * pair.product_error<float>() <
               allowance(pair.squared_at(kLikelyOverlap));
  }

  /// F·F'ᵀ for factors of norm 1, or its transpose if that has fewer rows.
  template <class Real>
  PaddedRows<double> product(const Pair& pair) {
    PaddedRows<Real> fewer = tier<Real>().firsts.of(*pair.first);
    PaddedRows<Real> more = tier<Real>().seconds.of(*pair.second);
    if (fewer.count > more.count) std::swap(fewer, more);
    const std::size_t stride = round_up(more.count, kLanes);
    room_for(product_, fewer.count * stride);
    for (std::size_t row = 1; row <= fewer.count; ++row) {
      std::fill_n(&product_[row * stride - kLanes], kLanes, 0.0);
    }
    kernels::dot_products(fewer, more, {product_.data(), stride, 1}, false);
    return {product_.data(), fewer.count, stride};
  }

  template <class Real>
  void enqueue(const Pair& pair) {
    auto& batches = tier<Real>().batches;
    Batch& batch = batches[std::min((pair.order() - 1) / kLanes, batches.size() - 1)];
    if (batch.sums.size() == 0) batch.sums.reset(round_up(pair.order(), kLanes));
    batch.pairs[batch.sums.size()] = pair;
    batch.sums.add(product<Real>(pair));
    if (batch.sums.full()) finish<Real>(batch);
  }

  template <class Real>
  void finish(Batch& batch) {
    constexpr bool kNarrow = std::is_same_v<Real, float>;
    const std::size_t count = batch.sums.size();
    if (count == 0) return;
    const auto overlaps = batch.sums.finish(kNarrow ? RootRule::coarse : RootRule::fine);
    for (std::size_t lane = 0; lane < count; ++lane) {
      const Pair& pair = batch.pairs[lane];
      if (settle(pair, overlaps[lane], pair.product_error<Real>())) continue;
      if (kNarrow) {
        retries_.push_back(pair);
      } else {
        solve_by_rotation(pair);
      }
    }
  }

  /// Records the bounds, and says whether a better overlap is not worth its cost.
  [[nodiscard]] bool settle(const Pair& pair, Interval overlap, double error) const {
    // The norms are those of the classes, and those of their factors may differ by the slack.
    const double norms =
        2 * (pair.first->norm + pair.second->norm) * (pair.first->slack + pair.second->slack);
    const Interval squared{pair.squared_at(overlap.upper + error) - norms,
                           pair.squared_at(overlap.lower - error) + norms};
    *pair.result = pair.with_slack(squared);
    return accurate(*pair.result) || squared.width() <= pair.result->width() / 16;
  }

  void solve_by_newton_schulz(const Pair& pair) {
    const double accuracy =
        allowance(pair.squared_at(1)) / (2 * pair.first->norm * pair.second->norm);
    const Interval overlap = newton_schulz_sum(
        product<double>(pair), std::max(pair.first->rank, pair.second->rank), accuracy);
    if (!settle(pair, overlap, pair.product_error<double>())) solve_by_rotation(pair);
  }

  /// Any rotation bounds the distance from above. The one found is the best for a product that is
  /// off by rounding, which bounds it from below.
  static void solve_by_rotation(const Pair& pair) {
    const Factor& first = *pair.first;
    const Factor& second = *pair.second;
    const double residual = first.rank <= second.rank ? procrustes_residual(first, second)
                                                      : procrustes_residual(second, first);
    const double error = pair.product_error<double>();
    const double rounding = 4 * error * (first.norm + second.norm);
    const double lower = square(std::max(std::sqrt(residual) - rounding, 0.0)) -
                         8 * error * first.norm * second.norm;
    *pair.result = pair.with_slack(
        {pair.shift + std::max(lower, 0.0), pair.shift + square(std::sqrt(residual) + rounding)});
  }

  BuresOptions options_;
  Tier<float> narrow_;
  Tier<double> wide_;
  Buffer<double> product_;
  std::vector<Pair> retries_;
};

double BuresOptions::relative_slack() const { return std::min(relative / (80 * p), 2e-8); }

BuresSolver::BuresSolver(const BuresOptions& options)
    : engine_(std::make_unique<Engine>(options)) {}
BuresSolver::BuresSolver(BuresSolver&&) noexcept = default;
BuresSolver& BuresSolver::operator=(BuresSolver&&) noexcept = default;
BuresSolver::~BuresSolver() = default;

void BuresSolver::solve(std::span<const FactorPair> pairs, std::span<Interval> squared) {
  engine_->solve(pairs, squared);
}

double bures_cost(std::size_t rank, std::size_t other_rank, std::size_t width) {
  const auto fewer = static_cast<double>(std::min(rank, other_rank));
  const auto more = static_cast<double>(std::max(rank, other_rank));
  return 200 + (fewer + 10) * more * (static_cast<double>(width) + 2 * fewer + 100) / 100;
}

}  // namespace otdist
