#include "solver/candidates.hpp"

#include <algorithm>
#include <numbers>

#include "cost/tile_kernels.hpp"
#include "solver/doubts.hpp"

namespace otdist {
namespace {

/// Rows are left alone while their best exponent is within this of 0.
constexpr double kExponentRange = 50;
constexpr double kHighestLogMass = 300;

std::vector<std::int64_t> twin_columns(const CostMatrix& matrix) {
  std::vector<std::int64_t> twins(matrix.rows().size(), -1);
  if (!matrix.symmetric()) return twins;
  for (const Block::Tile& rows : matrix.rows().tiles) {
    const auto same = std::ranges::find(matrix.columns().tiles, rows.id, &Block::Tile::id);
    if (same == matrix.columns().tiles.end()) continue;
    std::iota(&twins[rows.points.begin], twins.data() + rows.points.end, same->points.begin);
  }
  return twins;
}

}  // namespace

Candidates::Candidates(const CostMatrix& matrix, const FeatureTiles& features,
                       const Sampler& sampler, const Potentials& potentials, double epsilon)
    : matrix_(matrix), epsilon_(epsilon), twins_(twin_columns(matrix)) {
  auto pattern = std::make_shared<Pattern>();
  gather_picks(sampler, *pattern);
  pattern_ = std::move(pattern);
  price(features, sampler, potentials);
}

/// Leaves the exponents in `costs_`. A row has its twin, its own picks, then the columns' others.
void Candidates::gather_picks(const Sampler& sampler, Pattern& pattern) {
  const std::size_t rows = matrix_.rows().size();
  std::vector<std::vector<std::uint32_t>> offsets(thread_count());
  const auto for_column_picks = [&](auto use) {
    return parallel_ranges(matrix_.columns().size(), 256 + rows / 32,
                           [&](Range columns, std::size_t part) {
                             offsets[part].resize(rows);
                             for (std::size_t j = columns.begin; j < columns.end; ++j) {
                               for (const PickLists::Pick& pick : sampler.columns.picks(j)) {
                                 use(j, pick, offsets[part][pick.other],
                                     !sampler.rows.admits(pick.other, pick.key, j));
                               }
                             }
                           });
  };
  const std::size_t parts = for_column_picks(
      [](std::size_t, const auto&, std::uint32_t& count, bool is_new) { count += is_new ? 1 : 0; });
  pattern.starts.resize(rows + 1);
  for (std::size_t i = 0; i < rows; ++i) {
    auto count = static_cast<std::uint32_t>(sampler.rows.picks(i).size() + (twins_[i] < 0 ? 0 : 1));
    for (std::size_t part = 0; part < parts; ++part)
      count += std::exchange(offsets[part][i], count);
    pattern.starts[i + 1] = pattern.starts[i] + count;
  }
  pattern.columns.resize(pattern.starts.back());
  costs_.resize(pattern.size());
  const auto place = [&](std::size_t entry, std::size_t column, double exponent) {
    pattern.columns[entry] = static_cast<std::uint32_t>(column);
    costs_[entry] = exponent;
  };
  pattern.share_rows([&](Range range, std::size_t) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      std::size_t entry = pattern.starts[i];
      if (twins_[i] >= 0) place(entry++, static_cast<std::size_t>(twins_[i]), 0);
      for (const auto& pick : sampler.rows.picks(i)) place(entry++, pick.other, pick.exponent);
    }
  });
  for_column_picks([&](std::size_t j, const auto& pick, std::uint32_t& offset, bool is_new) {
    if (is_new) place(pattern.starts[pick.other] + offset++, j, pick.exponent);
  });
}

void Candidates::price(const FeatureTiles& features, const Sampler& sampler,
                       const Potentials& potentials) {
  const double roundoff = 4 * exponent_roundoff(features.format());
  doubts_.resize(costs_.size());
  multiples_.resize(costs_.size());
  pattern_->share_rows([&](Range rows, std::size_t) {
    EntryReader reader(matrix_);
    Vector deficits;
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const Range entries = pattern_->row(i);
      deficits.resize(entries.size());
      for (std::size_t k = entries.begin; k < entries.end; ++k) {
        const std::size_t j = pattern_->columns[k];
        const double sure_above =
            std::min(sampler.rows.threshold(i) - matrix_.columns().log_weights[j],
                     sampler.columns.threshold(j) - matrix_.rows().log_weights[i]);
        deficits[k - entries.begin] = rarity_of(sure_above - costs_[k]);
        // The bounds' own allowance covers the rounding of exponents near 0 only.
        const double slack = roundoff * std::max(std::abs(costs_[k]) - 8, 0.0);
        costs_[k] = potentials.rows[i] + potentials.columns[j] - epsilon_ * (costs_[k] + slack);
        doubts_[k] =
            static_cast<float>(features.doubt(i, j, costs_[k], reader) / epsilon_ + 2 * slack);
      }
      kernels::exponentiate(deficits);
      std::ranges::copy(deficits, multiples_.data() + entries.begin);
      if (twins_[i] < 0) continue;
      // The plan is its upper half plus the transpose, so the diagonal gets half its mass.
      costs_[entries.begin] = epsilon_ * std::numbers::ln2;
      doubts_[entries.begin] = 0;
      multiples_[entries.begin] = 1;
    }
  });
}

void Candidates::add(std::span<const Entry> entries) {
  auto pattern = std::make_shared<Pattern>();
  pattern->starts.resize(pattern_->starts.size());
  for (const Entry& entry : entries) ++pattern->starts[entry.row + 1];
  std::partial_sum(pattern->starts.begin(), pattern->starts.end(), pattern->starts.begin());
  const std::vector<std::size_t> firsts = pattern->starts;
  for (std::size_t i = 0; i < firsts.size(); ++i) pattern->starts[i] += pattern_->starts[i];

  const auto merged = [&]<class T>(const Buffer<T>& old, auto value_of) {
    Buffer<T> values(pattern->starts.back());
    pattern_->share_rows([&](Range rows, std::size_t) {
      for (std::size_t i = rows.begin; i < rows.end; ++i) {
        const Range row = pattern_->row(i);
        T* next =
            std::copy_n(old.data() + row.begin, row.size(), values.data() + pattern->starts[i]);
        for (std::size_t k = firsts[i]; k < firsts[i + 1]; ++k)
          *next++ = static_cast<T>(value_of(entries[k]));
      }
    });
    return values;
  };
  pattern->columns = merged(pattern_->columns, [](const Entry& entry) { return entry.column; });
  costs_ = merged(costs_, [](const Entry& entry) { return entry.cost; });
  doubts_ = merged(doubts_, [](const Entry&) { return 0; });
  multiples_ = merged(multiples_, [](const Entry&) { return 1; });
  pattern_ = std::move(pattern);
}

SparsePlan Candidates::weigh(Potentials& potentials, double epsilon, Counting counting) const {
  const Potentials sides = matrix_.spread(potentials);
  const Block& row_block = matrix_.rows();
  Buffer<double> masses(costs_.size());
  Vector tops(row_block.size(), -kInfinity);
  pattern_->share_rows([&](Range rows, std::size_t) {
    const double per_epsilon = 1 / epsilon;
    const double per_doubt = counting == Counting::itself_unbiased ? epsilon_ / 2 : 0;
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const Range entries = pattern_->row(i);
      double top = -kInfinity;
      for (std::size_t k = entries.begin; k < entries.end; ++k) {
        const double cost = per_doubt > 0 ? costs_[k] + per_doubt * doubts_[k] : costs_[k];
        masses[k] = (sides.rows[i] + sides.columns[pattern_->columns[k]] - cost) * per_epsilon;
        top = std::max(top, masses[k]);
      }
      tops[i] = top;
    }
  });
  Vector shifts = row_block.axis.collect(std::move(tops), Reduce::max);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const bool astray = std::isfinite(shifts[i]) && std::abs(shifts[i]) > kExponentRange;
    if (!astray || matrix_.symmetric()) shifts[i] = 0;
    potentials.rows[i] -= epsilon * shifts[i];
  }
  shifts = row_block.axis.spread(shifts);
  pattern_->share_rows([&](Range rows, std::size_t) {
    const Vector& column_log_weights = matrix_.columns().log_weights;
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const Range entries = pattern_->row(i);
      const double row_term = row_block.log_weights[i] - shifts[i];
      for (std::size_t k = entries.begin; k < entries.end; ++k) {
        masses[k] = std::min(masses[k] + row_term + column_log_weights[pattern_->columns[k]],
                             kHighestLogMass);
      }
    }
    const Range all{pattern_->starts[rows.begin], pattern_->starts[rows.end]};
    kernels::exponentiate({masses.data() + all.begin, all.size()});
    if (counting != Counting::with_its_kind) return;
    for (std::size_t k = all.begin; k < all.end; ++k) masses[k] *= multiples_[k];
  });
  return {matrix_, pattern_, std::move(masses)};
}

void Candidates::refine(const SparsePlan& plan, double allowed, Run& run) {
  const double unit = (matrix_.symmetric() ? 2 : 1) * epsilon_;
  const auto doubt_of = [&](std::size_t entry) {
    return plan.masses()[entry] * doubts_[entry] * unit;
  };
  const double least = least_doubt_to_remove(matrix_.comm(), costs_.size(), allowed, doubt_of);
  if (least == kInfinity) return;
  refine_if([&](std::size_t entry) { return doubt_of(entry) >= least; }, run);
}

void Candidates::refine_all(Run& run) {
  refine_if([](std::size_t) { return true; }, run);
}

void Candidates::refine_if(FunctionRef<bool(std::size_t)> wanted, Run& run) {
  const std::vector<Block::Tile>& tiles = matrix_.rows().tiles;
  run.share_tasks(tiles.size(), [&](std::size_t tile, std::size_t) {
    EntryReader reader(matrix_);
    for (std::size_t i = tiles[tile].points.begin; i < tiles[tile].points.end; ++i) {
      const Range entries = pattern_->row(i);
      for (std::size_t k = entries.begin; k < entries.end; ++k) {
        if (doubts_[k] == 0 || !wanted(k)) continue;
        costs_[k] = reader.cost(i, pattern_->columns[k]);
        doubts_[k] = 0;
      }
    }
  });
}

}  // namespace otdist
