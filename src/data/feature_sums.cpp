#include "data/feature_sums.hpp"

#include <algorithm>
#include <functional>

#include "parallel/collectives.hpp"

namespace otdist {

std::vector<double> sum_per_feature(const Communicator& comm, const Rows& rows,
                                    FunctionRef<void(Range, double*)> add) {
  std::vector<std::vector<double>> sums(thread_count(), std::vector<double>(rows.width()));
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t part) {
    Buffer<double> sum(rows.width(), 0.0);  // On cache lines of its own.
    add(range, sum.data());
    std::ranges::copy(sum, sums[part].begin());
  });
  for (std::size_t part = 1; part < sums.size(); ++part) {
    std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus());
  }
  all_reduce(comm, sums[0]);
  return sums[0];
}

}  // namespace otdist
