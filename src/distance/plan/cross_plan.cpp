#include "distance/plan/cross_plan.hpp"

#include <algorithm>

#include "solver/search.hpp"

namespace otdist {
namespace {

/// Leaving out this much moves no entropy by 0.001 nats.
constexpr double kSlightMass = 5e-5;
/// Leaving out this much is good enough for a summary, and saves it a sweep.
constexpr double kRoughlySlightMass = 0.02;
/// A sample aims for this many entries in each line, or this many in all if that is more.
constexpr std::size_t kLeastPicks = 32;
constexpr std::size_t kLeastEntries = std::size_t{1} << 20;

std::size_t sample_picks(const CostMatrix& matrix) {
  const std::size_t lines = std::max(matrix.rows().piece.total, matrix.columns().piece.total);
  return std::max(kLeastPicks, kLeastEntries / lines);
}

}  // namespace

CrossPlan::CrossPlan(Transport transport, const Sample& a, const Sample& b, double epsilon,
                     Precision precision, Run& run)
    : transport_(std::move(transport)),
      samples_{&a, &b},
      run_(run),
      // An unlisted plan without an ε has equal costs throughout, and any ε describes it.
      epsilon_(epsilon > 0 ? epsilon : 1 + transport_.linear_cost),
      precision_(precision),
      rows_(run.comm(), matrix().rows().piece.sample_rows, sample(row_side()).rows.size()),
      columns_(run.comm(), matrix().columns().piece.sample_rows,
               sample(1 - row_side()).rows.size()) {}

bool CrossPlan::listed() const { return transport_.unlisted_mass <= kSlightMass; }

EntropicPlan CrossPlan::dense() const {
  return {matrix(), transport_.potentials, epsilon_,
          precision_ == Precision::float64 ? Format::float64
                                           : format_for_plan(transport_.plan, epsilon_)};
}

const EntropicPlan& CrossPlan::polished() {
  if (!polished_) {
    polished_ = dense();
    if (polished_->format > steering_format(matrix(), epsilon_, precision_))
      polished_->polish(run_);
  }
  return *polished_;
}

BlockClasses CrossPlan::block_classes() const {
  auto [rows, columns] = on_block(sample(0).labels, sample(1).labels);
  return {std::move(rows), std::move(columns), sample(1 - row_side()).classes.count()};
}

std::vector<PairMass> CrossPlan::summed(std::vector<PairMass> block) const {
  for (PairMass& item : block) item.pair = matrix().table_pair(item.pair.row, item.pair.column);
  std::vector<PairMass> masses =
      sum_blocks(run_.comm(), std::move(block), sample(0).classes.count());
  fit_to_classes(run_.comm(), masses, sample(0).classes.masses, sample(1).classes.masses);
  return masses;
}

const std::vector<PairMass>& CrossPlan::class_masses() {
  if (!class_masses_) {
    class_masses_ = summed(listed() ? block_masses(transport_.plan, block_classes())
                                    : block_masses(polished(), block_classes(), run_));
  }
  return *class_masses_;
}

std::vector<PairMass> CrossPlan::rough_class_masses() {
  if (class_masses_) return *class_masses_;
  if (transport_.unlisted_mass <= kRoughlySlightMass) {
    return summed(block_masses(transport_.plan, block_classes()));
  }
  const std::size_t pairs = sample(0).classes.count() * sample(1).classes.count();
  if (pairs <= std::max(kLeastEntries, kLeastPicks * sample(0).total_rows)) {
    return summed(block_masses(dense(), block_classes(), run_));
  }
  return summed(block_masses(sample_of(dense(), sample_picks(matrix()), run_), block_classes()));
}

double CrossPlan::mean_gap(const RowValues& targets, double p) {
  const SparsePlan plan = transport_.unlisted_mass <= kRoughlySlightMass
                              ? transport_.plan
                              : sample_of(dense(), sample_picks(matrix()), run_);
  const std::array<Vector, 2> sides = on_block(targets[0], targets[1]);
  const Pattern& pattern = plan.pattern();
  const double total = sum_over(run_.comm(), sides[0].size(), [&](std::size_t i) {
    double row_sum = 0;
    for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      const double gap = sides[0][i] - sides[1][pattern.columns[k]];
      row_sum += plan.masses()[k] * power_of_root(square(gap), p);
    }
    return row_sum;
  });
  return total / plan.integral([](std::size_t) { return 1; });
}

CrossPlan::RowValues CrossPlan::by_sample(const LineValues& pieces) const {
  RowValues values = {rows_.deliver(pieces.rows), columns_.deliver(pieces.columns)};
  if (matrix().is_transposed()) std::swap(values[0], values[1]);
  return values;
}

CrossPlan::RowValues CrossPlan::potentials() {
  RowValues values = by_sample(listed() ? transport_.potentials : polished().potentials);
  for (std::size_t side = 0; side < 2; ++side) {
    const double mean = dot(run_.comm(), sample(side).weights, values[side]);
    for (double& value : values[side]) value -= mean;
  }
  return values;
}

CrossPlan::RowValues CrossPlan::cost_shares() {
  RowValues values = by_sample(listed() ? otdist::cost_shares(transport_.plan, run_)
                                        : otdist::cost_shares(polished(), run_));
  for (Vector& side : values) {
    const double total = sum(run_.comm(), side);
    if (total > 0) side = scaled(side, transport_.linear_cost / total);
  }
  return values;
}

std::vector<PlanEntry> CrossPlan::entries() {
  std::optional<SparsePlan> drawn;
  if (!listed()) {
    drawn = sample_of(polished(), sample_picks(matrix()), run_);
    calibrate(*drawn, transport_.potentials, transport_.linear_cost, run_);
  }
  const SparsePlan& plan = drawn ? *drawn : transport_.plan;
  const Pattern& pattern = plan.pattern();
  const auto [rows, columns] = on_block(sample(0).input_rows, sample(1).input_rows);
  std::vector<PlanEntry> entries;
  entries.reserve(pattern.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      PlanEntry entry{rows[i], columns[pattern.columns[k]], plan.masses()[k]};
      if (matrix().is_transposed()) std::swap(entry.row, entry.column);
      if (entry.mass > 0) entries.push_back(entry);
    }
  }
  return entries;
}

}  // namespace otdist
