#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "parallel/route.hpp"

namespace otdist {

/// Ties points of a cloud, which any rank may name, to the rows of the sample that they came from.
class SampleLink {
 public:
  /// Collective. `points` are places among all ranks' rows, of which this rank has `own_rows`.
  SampleLink(const Communicator& comm, std::span<const std::size_t> points, std::size_t own_rows);

  /// Collective. From a value for each of this rank's rows to one for each of its points.
  template <Plain T>
  [[nodiscard]] std::vector<T> fetch(const std::vector<T>& by_row) const {
    std::vector<T> replies;
    replies.reserve(rows_.size());
    for (const std::size_t row : rows_) replies.push_back(by_row[row]);
    return route_.backward(replies);
  }

  /// Collective. The other way, where each row is one point.
  template <Plain T>
  [[nodiscard]] std::vector<T> deliver(const std::vector<T>& by_point) const {
    const std::vector<T> arrived = route_.forward(by_point);
    std::vector<T> by_row(rows_.size());
    for (std::size_t k = 0; k < rows_.size(); ++k) by_row[rows_[k]] = arrived[k];
    return by_row;
  }

  [[nodiscard]] const Route& route() const { return route_; }
  /// This rank's row for each arrival over the route.
  [[nodiscard]] const std::vector<std::size_t>& rows() const { return rows_; }

 private:
  Route route_;
  std::vector<std::size_t> rows_;
};

}  // namespace otdist
