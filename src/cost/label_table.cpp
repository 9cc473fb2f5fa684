#include "cost/label_table.hpp"

#include <algorithm>

namespace otdist {
namespace {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

LabelTable::LabelTable(Communicator comm, const GroundCost& ground, const Block& rows,
                       const Block& columns, bool symmetric)
    : comm_(std::move(comm)),
      distance_(ground.labels),
      p_(ground.p),
      weight_(ground.label_weight),
      symmetric_(symmetric) {
  if (distance_ == nullptr) return;
  rows_ = fetch(Side::row, rows);
  columns_ = fetch(Side::column, columns);
  solved_.resize(rows_.points.points.size());
}

LabelTable::SideLabels LabelTable::fetch(Side side, const Block& block) {
  SideLabels labels{.ids = block.piece.whole->label_ids};
  labels.places.assign(labels.ids.size(), -1);
  std::vector<std::uint32_t> present;
  for (const std::uint32_t label : block.labels) {
    if (labels.places[label] >= 0) continue;
    labels.places[label] = static_cast<std::int32_t>(present.size());
    present.push_back(labels.ids[label]);
  }
  labels.points = distance_->points(side, present);
  labels.points.extras.resize(present.size());
  return labels;
}

double LabelTable::cost_of(double squared_distance) const {
  return weight_ * power_of_root(std::max(squared_distance, 0.0), p_);
}

LabelTable::Cell LabelTable::cell(LabelPair pair) const {
  Cell result;
  const LabelRun column{.label = pair.column};
  fill(pair.row, {&column, 1}, &result, 1);
  return result;
}

void LabelTable::fill(std::uint32_t row, std::span<const LabelRun> columns, Cell* out,
                      std::size_t step) const {
  if (distance_ == nullptr) {
    *out = {};
    return;
  }
  const auto place = static_cast<std::size_t>(rows_.places[row]);
  const std::vector<Solved>& solved = solved_[place];
  auto next = std::ranges::lower_bound(solved, columns.front().label, {}, &Solved::column);
  const State from_points = lazy() ? State::bounded : State::solved;
  const double cap = distance_->cap();
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::uint32_t column = columns[k].label;
    while (next != solved.end() && next->column < column) ++next;
    if (symmetric_ && column == row) {
      out[k * step] = {};
    } else if (next != solved.end() && next->column == column) {
      out[k * step] = {next->cost, next->round == round_ ? State::just_solved : State::solved};
    } else {
      const auto other = static_cast<std::size_t>(columns_.places[column]);
      const double squared =
          rows_.points.points.squared_distance(place, columns_.points.points, other) +
          rows_.points.extras[place] + columns_.points.extras[other];
      out[k * step] = {cost_of(std::min(squared, cap)), from_points};
    }
  }
}

std::size_t LabelTable::solve(std::vector<LabelPair> wanted) {
  sort_unique(wanted);
  wanted = all_join(comm_, wanted);
  sort_unique(wanted);
  const std::size_t count = wanted.size();
  if (count == 0) return 0;
  std::erase_if(wanted, [&](LabelPair pair) {
    return rows_.places[pair.row] < 0 || columns_.places[pair.column] < 0;
  });
  std::vector<LabelPair> ids;
  ids.reserve(wanted.size());
  for (const LabelPair pair : wanted)
    ids.push_back({rows_.ids[pair.row], columns_.ids[pair.column]});
  const std::vector<Interval> squares = distance_->solve(ids);

  ++round_;
  for (std::size_t k = 0; k < wanted.size();) {
    const std::uint32_t row = wanted[k].row;
    std::vector<Solved>& solved = solved_[static_cast<std::size_t>(rows_.places[row])];
    const auto known = std::ssize(solved);
    for (; k < wanted.size() && wanted[k].row == row; ++k) {
      const Interval cost{cost_of(squares[k].lower), cost_of(squares[k].upper)};
      solved.push_back({wanted[k].column, round_, cost.lower});
      record_width(cost);
    }
    std::ranges::inplace_merge(solved, solved.begin() + known, {}, &Solved::column);
  }
  return count;
}

void LabelTable::record_width(Interval cost) {
  double allowed = cost.lower;
  for (double& widest : widest_) {
    if (cost.width() > allowed) widest = std::max(widest, cost.width());
    allowed /= 2;
  }
}

double LabelTable::doubt(double plan_cost) const {
  auto widest = widest_;
  all_reduce(comm_, widest, Reduce::max);
  double least = kInfinity;
  double relative_part = plan_cost;
  for (const double width : widest) {
    least = std::min(least, relative_part + width);
    relative_part /= 2;
  }
  return least;
}

}  // namespace otdist
