#include "cost/label_table.hpp"

#include <algorithm>

#include "core/blas.hpp"
#include "core/random.hpp"
#include "core/sorted.hpp"

namespace otdist {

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
  lazy_ = !distance_->closed_form();
  cap_ = distance_->cap();
  if (lazy_) {
    centre_points<float>();
    if (!thin_bounds_pay()) rows_.thin = columns_.thin = {};
    take_known_pairs();
  } else {
    centre_points<double>();
  }

  const auto is_zero = [](double extra) { return extra == 0; };
  on_a_line_ = !lazy_ && rows_.points.points.width() == 1 && cap_ == kInfinity &&
               std::ranges::all_of(rows_.points.extras, is_zero) &&
               std::ranges::all_of(columns_.points.extras, is_zero);
  line_scale_ = unit_ * std::pow(weight_, 1 / p_);
}

template <class Real>
void LabelTable::centre_points() {
  const Rows& points = rows_.points.points;
  std::vector<double> centre(points.width());
  for (std::size_t k = 0; k < points.size(); ++k) {
    points.add_to(k, 1 / static_cast<double>(points.size()), centre.data());
  }
  double largest = 0;
  for (SideLabels* side : {&rows_, &columns_}) {
    side->norms = squared_distances(side->points.points, centre);
    for (const double norm : side->norms) largest = std::max(largest, norm);
  }
  unit_ = largest > 0 ? std::sqrt(largest) : 1;
  for (SideLabels* side : {&rows_, &columns_}) {
    auto& values = std::get<Buffer<Real>>(side->centred);
    values.resize(side->norms.size() * centre.size());
    for (std::size_t k = 0; k < side->norms.size(); ++k) {
      side->points.points.centred(k, centre.data(), 1 / unit_, values.data() + k * centre.size());
    }
  }
}

double LabelTable::place_on_line(Side side, std::uint32_t label) const {
  const SideLabels& labels = side == Side::row ? rows_ : columns_;
  return std::get<Buffer<double>>(labels.centred)[labels.place(label)] * line_scale_;
}

/// They cost as much as the features' product, so they must lift the points' bounds by more than
/// those vary. Otherwise the points already rule out most pairs.
bool LabelTable::thin_bounds_pay() const {
  if (rows_.thin.labels.empty() || columns_.thin.labels.empty()) return false;
  constexpr std::size_t kTrials = 256;
  RandomStream random(0, 0);
  double lift = 0;
  double mean = 0;
  double mean_square = 0;
  for (std::size_t trial = 0; trial < kTrials; ++trial) {
    const std::size_t row = random.bits() % rows_.thin.labels.size();
    const std::size_t column = random.bits() % columns_.thin.labels.size();
    const double plain =
        rows_.points.points.squared_distance(row, columns_.points.points, column) / square(unit_);
    lift += (thin_bounds(rows_.thin, {&row, 1}, columns_.thin, {&column, 1})[0] / square(unit_) -
             plain) /
            kTrials;
    mean += plain / kTrials;
    mean_square += square(plain) / kTrials;
  }
  return lift > 0 && square(lift) > mean_square - square(mean);
}

void LabelTable::fill_from_thin_factors(std::span<const LabelRun> rows,
                                        std::span<const LabelRun> columns, Cells out) const {
  const auto places = [](const SideLabels& side, std::span<const LabelRun> runs) {
    std::vector<std::size_t> found(runs.size());
    std::ranges::transform(runs, found.begin(),
                           [&](const LabelRun& run) { return side.place(run.label); });
    return found;
  };
  const std::vector<double> bounds =
      thin_bounds(rows_.thin, places(rows_, rows), columns_.thin, places(columns_, columns));
  for (std::size_t k = 0; k < bounds.size(); ++k)
    out(k / columns.size(), k % columns.size()) = {cost_of(bounds[k]), State::bounded};
}

void LabelTable::take_known_pairs() {
  const std::vector<std::uint32_t> row_of = inverse(rows_.ids);
  const std::vector<std::uint32_t> column_of = inverse(columns_.ids);
  std::vector<LabelPair> pairs;
  for (const LabelPair pair : distance_->known_pairs()) {
    pairs.push_back({row_of[pair.row], column_of[pair.column]});
    if (symmetric_) pairs.push_back({pairs.back().column, pairs.back().row});
  }
  solve(std::move(pairs));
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
  labels.thin = distance_->thin_factors(side, present);
  return labels;
}

double LabelTable::cost_of(double squared_distance) const {
  return weight_ * power_of_root(std::max(squared_distance, 0.0), p_);
}

LabelTable::Cell LabelTable::cell(LabelPair pair) const {
  if (distance_ == nullptr || (symmetric_ && pair.row == pair.column)) return {};
  const std::size_t row = rows_.place(pair.row);
  const auto found = std::ranges::lower_bound(solved_[row], pair.column, {}, &Solved::column);
  if (found != solved_[row].end() && found->column == pair.column) return cell_of(*found);
  const std::size_t column = columns_.place(pair.column);
  const double squared = rows_.points.points.squared_distance(row, columns_.points.points, column) +
                         rows_.points.extras[row] + columns_.points.extras[column];
  return {cost_of(std::min(squared, cap_)), lazy_ ? State::bounded : State::solved};
}

template <class Real>
void LabelTable::fill_from_points(std::span<const LabelRun> rows, std::span<const LabelRun> columns,
                                  Cells out) const {
  const std::size_t width = rows_.points.points.width();
  thread_local Buffer<Real> left;
  thread_local Buffer<Real> right;
  thread_local Buffer<Real> products;
  const auto pack = [&](const SideLabels& side, std::span<const LabelRun> runs,
                        Buffer<Real>& values) {
    values.resize(runs.size() * width);
    std::vector<std::pair<double, double>> norms_and_extras;
    norms_and_extras.reserve(runs.size());
    for (std::size_t k = 0; k < runs.size(); ++k) {
      const std::size_t place = side.place(runs[k].label);
      std::copy_n(std::get<Buffer<Real>>(side.centred).data() + place * width, width,
                  values.data() + k * width);
      norms_and_extras.emplace_back(side.norms[place], side.points.extras[place]);
    }
    return norms_and_extras;
  };
  const auto row_terms = pack(rows_, rows, left);
  const auto column_terms = pack(columns_, columns, right);
  products.resize(rows.size() * columns.size());
  multiply_transposed(left.data(), right.data(), rows.size(), columns.size(), width,
                      products.data(), columns.size());

  const double error = (std::sqrt(static_cast<double>(width)) + 8) * kRoundoff<Real>;
  const State state = lazy_ ? State::bounded : State::solved;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const double norms = row_terms[i].first + column_terms[j].first;
      const double squared =
          norms * (1 - error) - 2 * square(unit_) * products[i * columns.size() + j];
      // A bound may be a little loose, but a value must not lose its digits to cancellation.
      out(i, j) =
          !lazy_ && squared < 1e-3 * norms
              ? cell({rows[i].label, columns[j].label})
              : Cell{
                    cost_of(std::min(squared + row_terms[i].second + column_terms[j].second, cap_)),
                    state};
    }
  }
}

void LabelTable::fill(std::span<const LabelRun> rows, std::span<const LabelRun> columns, bool tight,
                      Cells out) const {
  if (rows.size() * columns.size() <= 16 && rows_.thin.labels.empty()) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < columns.size(); ++j)
        out(i, j) = cell({rows[i].label, columns[j].label});
    }
    return;
  }
  if (lazy_ && !tight) {
    std::fill_n(out.first, rows.size() * columns.size(), Cell{0, State::bounded});
  } else if (!rows_.thin.labels.empty()) {
    fill_from_thin_factors(rows, columns, out);
  } else if (lazy_) {
    fill_from_points<float>(rows, columns, out);
  } else {
    fill_from_points<double>(rows, columns, out);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<Solved>& solved = solved_[rows_.place(rows[i].label)];
    auto column = columns.begin();
    for (auto next = std::ranges::lower_bound(solved, column->label, {}, &Solved::column);
         next != solved.end() && next->column <= columns.back().label; ++next) {
      while (column->label < next->column) ++column;
      if (column->label == next->column)
        out(i, static_cast<std::size_t>(column - columns.begin())) = cell_of(*next);
    }
    const auto own = std::ranges::lower_bound(columns, rows[i].label, {}, &LabelRun::label);
    if (symmetric_ && own != columns.end() && own->label == rows[i].label) {
      out(i, static_cast<std::size_t>(own - columns.begin())) = {};
    }
  }
}

std::size_t LabelTable::solve(std::vector<LabelPair> wanted) {
  // Many ranks want each pair, so one of them thins the requests out before all are told.
  sort_unique(wanted);
  std::vector<int> merging_ranks(wanted.size());
  std::ranges::transform(wanted, merging_ranks.begin(), [&](LabelPair pair) {
    return static_cast<int>(pair.row % static_cast<std::uint32_t>(comm_.size()));
  });
  wanted = Route(comm_, merging_ranks).forward(wanted);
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
    std::vector<Solved>& solved = solved_[rows_.place(row)];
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
