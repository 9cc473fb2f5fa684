#include "data/feature_sums.hpp"

#include <algorithm>
#include <functional>

#include "parallel/collectives.hpp"

namespace otdist {

std::vector<double> sum_per_feature(const Communicator& comm, const Rows& rows,
                                    FunctionRef<void(std::size_t, double*)> term) {
  std::vector<std::vector<double>> sums(thread_count(), std::vector<double>(rows.width()));
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t part) {
    std::vector<double> terms(rows.width());
    std::vector<double> sum(rows.width());
    for (std::size_t row = range.begin; row < range.end; ++row) {
      term(row, terms.data());
      std::ranges::transform(sum, terms, sum.begin(), std::plus());
    }
    sums[part] = std::move(sum);
  });
  for (std::size_t part = 1; part < sums.size(); ++part) {
    std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus());
  }
  all_reduce(comm, sums[0]);
  return sums[0];
}

}  // namespace otdist
