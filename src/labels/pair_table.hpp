#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "cost/label_distance.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// A way to find W² between two classes from data that lies spread over the ranks.
class PairMethod {
 public:
  /// Bounds W² for `pairs`, whose members are places in the lists of fetched labels. It is called
  /// on several threads at once, each with its own number below `thread_count()`.
  using Solve = FunctionRef<void(std::span<const LabelPair> pairs, std::span<Interval> squared,
                                 std::size_t thread)>;

  PairMethod() = default;
  PairMethod(const PairMethod&) = delete;
  PairMethod& operator=(const PairMethod&) = delete;
  virtual ~PairMethod() = default;

  /// The size of each class's data. It and `cost` are the same on every rank.
  [[nodiscard]] virtual std::vector<std::size_t> bytes(Side side) const = 0;
  /// Roughly the nanoseconds that a pair takes.
  [[nodiscard]] virtual double cost(LabelPair pair) const = 0;

  /// Collective. Fetches the data of these classes, and calls `use` once while it is at hand.
  virtual void with_classes(std::span<const std::uint32_t> rows,
                            std::span<const std::uint32_t> columns,
                            FunctionRef<void(Solve)> use) = 0;

  /// Whether a pair is too much for one thread, whose even share of the work is `fair_share`.
  [[nodiscard]] virtual bool needs_everyone(LabelPair /*pair*/, double /*fair_share*/) const {
    return false;
  }
  /// Collective. Bounds W² for such a pair.
  virtual Interval solve_together(LabelPair /*pair*/) {
    throw std::logic_error("this method cannot split a pair");
  }
};

/// The label pairs solved so far, held sparsely and spread over the ranks. Each pair has a home
/// rank, which merges the requests for it and remembers its answer. The new pairs of all homes are
/// cut into shares of equal cost, and a rank fetches the classes for its share a batch at a time.
class PairTable {
 public:
  /// With `symmetric`, both sides are one dataset: a pair and its mirror image are solved once, and
  /// a class is at 0 from itself.
  PairTable(std::unique_ptr<PairMethod> method, bool symmetric, Run& run);

  /// Collective. As `LabelDistance::solve`.
  std::vector<Interval> solve(std::span<const LabelPair> pairs);

  /// Collective, before any `solve`. Takes the pairs that the run's checkpoint has under `name`,
  /// and adds to them from now on.
  void resume(std::string name);
  /// Those whose home is this rank.
  [[nodiscard]] std::vector<LabelPair> known_pairs() const;

 private:
  [[nodiscard]] int home_of(LabelPair pair) const;
  /// Any thread may call it.
  void keep(std::span<const LabelPair> pairs, std::span<const Interval> answers) const;
  /// Collective. For the requests that reach this home.
  std::vector<Interval> look_up(const std::vector<std::uint64_t>& keys);
  /// Collective. All ranks solve the largest pairs together, and share out the rest.
  std::vector<Interval> solve_new(const std::vector<LabelPair>& pairs);
  /// Collective.
  std::vector<Interval> share_out(const std::vector<LabelPair>& pairs);
  /// Collective.
  std::vector<Interval> solve_in_batches(const std::vector<LabelPair>& pairs);
  void remember(const std::vector<std::uint64_t>& keys, const std::vector<Interval>& answers);

  std::unique_ptr<PairMethod> method_;
  bool symmetric_;
  Run& run_;
  std::string saved_as_;  ///< Empty unless it has a place in a checkpoint.
  std::vector<std::size_t> row_bytes_;
  std::vector<std::size_t> column_bytes_;
  std::vector<int> row_groups_;
  std::vector<int> column_groups_;
  std::vector<std::uint64_t> keys_;  ///< Sorted.
  std::vector<Interval> answers_;
};

}  // namespace otdist
