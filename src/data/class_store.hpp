#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "data/sample.hpp"

namespace otdist {

/// Weighted rows in consecutive groups, one group per class. A group may be empty.
struct ClassRows {
  Rows rows;
  std::vector<double> weights;
  std::vector<std::size_t> starts = {0};

  [[nodiscard]] std::size_t groups() const { return starts.size() - 1; }
  [[nodiscard]] Range group(std::size_t index) const { return {starts[index], starts[index + 1]}; }
};

/// Groups rows by label, in their old order. Rows whose label is `groups` or more are left out.
ClassRows group_rows(const Rows& rows, std::span<const double> weights,
                     std::span<const std::uint32_t> labels, std::size_t groups);

/// This rank's rows of each class, with weights that sum to 1 over the whole class.
ClassRows rows_by_class(const Sample& sample);

/// Collective. Sends each group to its rank in `destinations`, or nowhere if that is negative.
/// Returns what arrives here, in as many groups.
ClassRows send_groups(const Communicator& comm, const ClassRows& here,
                      std::span<const int> destinations);

/// A rank for each class, such that all ranks get about equally many rows.
std::vector<int> class_owners(const Classes& classes, int ranks);

/// Some rows for each class, which lie on the class's owner alone until another rank asks.
class ClassStore {
 public:
  ClassStore() = default;
  /// Collective. `held` has a group for every class, empty unless this rank owns it.
  ClassStore(Communicator comm, std::vector<int> owners, ClassRows held);

  [[nodiscard]] const ClassRows& held() const { return held_; }
  [[nodiscard]] std::size_t count() const { return sizes_.size(); }
  [[nodiscard]] std::size_t rows_of(std::size_t label) const { return sizes_[label]; }
  [[nodiscard]] std::size_t bytes_of(std::size_t label) const;

  /// Collective. One group for each of `labels`. On one rank it copies no features.
  [[nodiscard]] ClassRows fetch(std::span<const std::uint32_t> labels) const;

 private:
  /// Collective.
  [[nodiscard]] ClassRows fetch_at_once(std::span<const std::uint32_t> labels) const;

  Communicator comm_;
  std::vector<int> owners_;
  std::vector<std::size_t> sizes_;
  ClassRows held_;
};

/// Collective. A store of one row per class, from those of the classes that this rank owns, in
/// label order.
ClassStore store_one_row_each(const Communicator& comm, const std::vector<int>& owners, Rows owned);

}  // namespace otdist
