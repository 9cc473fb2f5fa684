#include "distance/plan/sample_link.hpp"

#include <algorithm>

namespace otdist {

SampleLink::SampleLink(const Communicator& comm, std::span<const std::size_t> points,
                       std::size_t own_rows) {
  std::vector<std::size_t> ends = all_gather(comm, own_rows);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> owners;
  std::vector<std::size_t> rows;
  for (const std::size_t point : points) {
    const auto end = std::ranges::upper_bound(ends, point);
    owners.push_back(static_cast<int>(end - ends.begin()));
    rows.push_back(point - (end == ends.begin() ? 0 : *(end - 1)));
  }
  route_ = Route(comm, owners);
  rows_ = route_.forward(rows);
}

}  // namespace otdist
