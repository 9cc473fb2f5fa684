#include "solver/sparse_plan.hpp"

#include <algorithm>

namespace otdist {

std::size_t Pattern::share_rows(FunctionRef<void(Range, std::size_t)> body,
                                std::size_t part_size) const {
  const auto row_at = [&](std::size_t entry) {
    const auto after = std::lower_bound(starts.begin(), starts.end() - 1, entry);
    return static_cast<std::size_t>(after - starts.begin());
  };
  return parallel_ranges(size() + 1, std::max<std::size_t>(10'000, 2 * part_size),
                         [&](Range entries, std::size_t part) {
                           body({row_at(entries.begin), row_at(entries.end)}, part);
                         });
}

inline double SparsePlan::row_times(Range entries, const double* by_column) const {
  const std::uint32_t* columns = pattern_->columns.data();
  const double* masses = masses_.data();
  std::array<double, 4> sums{};  // Independent, so that the additions overlap.
  std::size_t k = entries.begin;
  for (; k + sums.size() <= entries.end; k += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      sums[lane] += masses[k + lane] * by_column[columns[k + lane]];
    }
  }
  for (; k < entries.end; ++k) sums[0] += masses[k] * by_column[columns[k]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

inline void SparsePlan::add_row(Range entries, double factor, double* sums) const {
  const std::uint32_t* columns = pattern_->columns.data();
  const double* masses = masses_.data();
  for (std::size_t k = entries.begin; k < entries.end; ++k) sums[columns[k]] += factor * masses[k];
}

template <class Visit>
Vector SparsePlan::scatter(Visit visit) const {
  std::vector<Vector> sums(thread_count());
  const std::size_t parts = pattern_->share_rows(
      [&](Range rows, std::size_t part) {
        sums[part].resize(matrix_.columns().size());
        for (std::size_t row = rows.begin; row < rows.end; ++row) {
          visit(row, pattern_->row(row), sums[part].data());
        }
      },
      matrix_.columns().size());
  parallel_ranges(sums[0].size(), 2 * kVectorGrain / parts, [&](Range columns, std::size_t) {
    for (std::size_t part = 1; part < parts; ++part) {
      for (std::size_t j = columns.begin; j < columns.end; ++j) sums[0][j] += sums[part][j];
    }
  });
  return std::move(sums[0]);
}

LineValues SparsePlan::both_products(const LineValues& sides) const {
  Vector rows(matrix_.rows().size());
  Vector columns = scatter([&](std::size_t row, Range entries, double* sums) {
    rows[row] = row_times(entries, sides.columns.data());
    add_row(entries, sides.rows[row], sums);
  });
  return {std::move(rows), std::move(columns)};
}

Vector SparsePlan::times(const Vector& by_column) const {
  if (matrix_.symmetric()) {
    return matrix_.collect(both_products(matrix_.spread({by_column, by_column}))).rows;
  }
  const Vector side = matrix_.columns().axis.spread(by_column);
  Vector sums(matrix_.rows().size());
  pattern_->share_rows([&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      sums[row] = row_times(pattern_->row(row), side.data());
    }
  });
  return matrix_.rows().axis.collect(std::move(sums));
}

Vector SparsePlan::transposed_times(const Vector& by_row) const {
  if (matrix_.symmetric()) return times(by_row);
  const Vector side = matrix_.rows().axis.spread(by_row);
  return matrix_.columns().axis.collect(scatter(
      [&](std::size_t row, Range entries, double* sums) { add_row(entries, side[row], sums); }));
}

LineValues SparsePlan::marginals() const {
  return matrix_.collect(
      both_products({Vector(matrix_.rows().size(), 1), Vector(matrix_.columns().size(), 1)}));
}

Vector SparsePlan::gram_times(const Vector& by_row, const Vector& by_column) const {
  if (matrix_.rows().axis.comm().size() > 1) {
    return transposed_times(product(by_row, times(by_column)));
  }
  // With whole rows at hand, each is read from memory once.
  const Vector side = matrix_.columns().axis.spread(by_column);
  return matrix_.columns().axis.collect(scatter([&](std::size_t row, Range entries, double* sums) {
    add_row(entries, by_row[row] * row_times(entries, side.data()), sums);
  }));
}

Vector SparsePlan::gram_diagonal(const Vector& by_row) const {
  const Vector side = matrix_.rows().axis.spread(by_row);
  return matrix_.columns().axis.collect(scatter([&](std::size_t row, Range entries, double* sums) {
    const double factor = side[row];
    for (std::size_t k = entries.begin; k < entries.end; ++k) {
      sums[pattern_->columns[k]] += factor * masses_[k] * masses_[k];
    }
  }));
}

bool SparsePlan::prune(const LineValues& limits, const LineValues& factors, double most_kept) {
  const LineValues limit = matrix_.spread(limits);
  const LineValues factor = matrix_.spread(factors);
  const auto keeps = [&](std::size_t row, std::size_t entry) {
    const std::size_t column = pattern_->columns[entry];
    return masses_[entry] * factor.rows[row] > std::min(limit.rows[row], limit.columns[column]);
  };
  auto kept = std::make_shared<Pattern>();
  kept->starts.resize(pattern_->starts.size());
  pattern_->share_rows([&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      std::size_t count = 0;
      const Range entries = pattern_->row(row);
      for (std::size_t k = entries.begin; k < entries.end; ++k) count += keeps(row, k) ? 1 : 0;
      kept->starts[row + 1] = count;
    }
  });
  std::partial_sum(kept->starts.begin(), kept->starts.end(), kept->starts.begin());
  const double surplus =
      static_cast<double>(kept->starts.back()) - most_kept * static_cast<double>(pattern_->size());
  if (all_sum(matrix_.comm(), surplus) > 0) {
    scale(factors);
    return false;
  }
  kept->columns.resize(kept->starts.back());
  Buffer<double> masses(kept->size());
  pattern_->share_rows([&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      // Writing every entry and advancing past the kept ones needs no branch.
      const Range places = kept->row(row);
      for (std::size_t k = pattern_->starts[row], place = places.begin; place < places.end; ++k) {
        const std::uint32_t column = pattern_->columns[k];
        kept->columns[place] = column;
        masses[place] = masses_[k] * factor.rows[row] * factor.columns[column];
        place += keeps(row, k) ? 1 : 0;
      }
    }
  });
  pattern_ = std::move(kept);
  masses_ = std::move(masses);
  return true;
}

void SparsePlan::scale(const LineValues& factors) {
  const LineValues factor = matrix_.spread(factors);
  pattern_->share_rows([&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const Range entries = pattern_->row(row);
      for (std::size_t k = entries.begin; k < entries.end; ++k) {
        masses_[k] *= factor.rows[row] * factor.columns[pattern_->columns[k]];
      }
    }
  });
}

}  // namespace otdist
