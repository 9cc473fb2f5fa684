#include "data/sample.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "data/feature_sums.hpp"
#include "data/row_kernels.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// One of the rows, the same on all ranks.
std::vector<double> first_row(const Communicator& comm, const Rows& rows) {
  std::vector<double> row(rows.width());
  const auto holder = all_min(comm, std::int64_t{rows.size() > 0 ? comm.rank() : comm.size() - 1});
  if (holder == comm.rank() && rows.size() > 0) rows.add_to(0, 1, row.data());
  broadcast(comm, row, static_cast<int>(holder));
  return row;
}

/// Summed as offsets from one row, so that a large common offset costs no digits.
std::vector<double> weighted_mean(const Communicator& comm, const Sample& sample) {
  const Rows& rows = sample.rows;
  std::vector<double> mean = first_row(comm, rows);
  const std::vector<double> offset = sum_per_feature(comm, rows, [&](Range range, double* sum) {
    kernels::add_offsets(rows, range, sample.weights.data(), mean.data(), sum);
  });
  std::ranges::transform(mean, offset, mean.begin(), std::plus());
  return mean;
}

double weighted_variance(const Communicator& comm, const Sample& sample) {
  std::vector<double> sums(thread_count());
  parallel_ranges(sample.rows.size(), row_grain(sample.rows), [&](Range range, std::size_t part) {
    std::array<double, 256> squares;  // NOLINT(*-member-init)
    double sum = 0;
    for (std::size_t first = range.begin; first < range.end; first += squares.size()) {
      const std::size_t count = std::min(squares.size(), range.end - first);
      kernels::squared_distances(sample.rows, {first, first + count}, sample.mean.data(),
                                 squares.data());
      sum += std::transform_reduce(squares.data(), squares.data() + count, &sample.weights[first],
                                   0.0);
    }
    sums[part] = sum;
  });
  return all_sum(comm, std::reduce(sums.begin(), sums.end()));
}

}  // namespace

void measure_sample(const Communicator& comm, Sample& sample) {
  sample.total_rows = all_sum(comm, sample.rows.size());
  const long double here = std::reduce(sample.weights.begin(), sample.weights.end(), 0.0L);
  const double mass = all_sum(comm, static_cast<double>(here));
  for (double& weight : sample.weights) weight /= mass;

  Classes& classes = sample.classes;
  classes.sizes.assign(classes.count(), 0);
  classes.masses.assign(classes.count(), 0);
  for (std::size_t row = 0; row < sample.labels.size(); ++row) {
    ++classes.sizes[sample.labels[row]];
    classes.masses[sample.labels[row]] += sample.weights[row];
  }
  all_reduce(comm, classes.sizes);
  all_reduce(comm, classes.masses);

  sample.mean = weighted_mean(comm, sample);
  sample.variance = weighted_variance(comm, sample);
}

}  // namespace otdist
