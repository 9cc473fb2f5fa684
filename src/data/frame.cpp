#include "data/frame.hpp"

#include <algorithm>
#include <cmath>

#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {

Frame Frame::around(const Communicator& comm, std::vector<double> centre,
                    std::initializer_list<const Rows*> sets) {
  std::vector<double> farthest(thread_count());
  for (const Rows* rows : sets) {
    parallel_ranges(rows->size(), row_grain(*rows), [&](Range range, std::size_t part) {
      double top = farthest[part];
      for (std::size_t row = range.begin; row < range.end; ++row) {
        top = std::max(top, rows->squared_distance(row, centre.data()));
      }
      farthest[part] = top;
    });
  }
  const double radius = std::sqrt(all_max(comm, std::ranges::max(farthest)));
  return {std::move(centre), radius > 0 ? radius : 1};
}

}  // namespace otdist
