#include "distance/slicing/class_lines.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "parallel/collectives.hpp"

namespace otdist {
namespace {

/// For each of this rank's rows of `all`, its weight in the outer problem, or 0.
std::vector<double> weights_in_outer(const Prepared& data) {
  std::vector<double> weights(data.all.rows.size());
  std::size_t row = 0;
  for (std::size_t kept = 0; kept < data.outer.rows.size(); ++kept) {
    while (data.all.input_rows[row] != data.outer.input_rows[kept]) ++row;
    weights[row] = data.outer.weights[kept];
  }
  return weights;
}

}  // namespace

ClassLines::ClassLines(const Communicator& comm, const Prepared& data)
    : classes_(data.all.classes.count()) {
  const Sample& all = data.all;
  const std::vector<double> outer = weights_in_outer(data);
  const auto group_of = [&](std::size_t row) { return std::pair(all.labels[row], outer[row] > 0); };
  std::vector<std::size_t> order(all.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(group_of(row), row); });
  rows_ = all.rows.select(order);

  std::size_t place = sum_before(comm, order.size());
  for (const std::size_t row : order) {
    const auto [label, is_outer] = group_of(row);
    if (stretches_.empty() || stretches_.back().label != label ||
        stretches_.back().outer != is_outer) {
      stretches_.push_back({{place, place}, label, is_outer});
    }
    stretches_.back().rows.end = ++place;
    shares_.push_back(all.weights[row] / all.classes.masses[label]);
    if (is_outer) outer_weights_.push_back(outer[row]);
  }
  stretches_ = all_join(comm, stretches_);
  shares_ = all_join(comm, shares_);
  outer_weights_ = all_join(comm, outer_weights_);
}

}  // namespace otdist
