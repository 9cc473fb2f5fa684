#include "workflow/population.hpp"

#include <algorithm>

#include "data/selection.hpp"

namespace otdist {
namespace {

struct Pick {
  const Sample* sample;
  std::size_t row;
};

/// Collective.
bool has_unequal_weights(const Communicator& comm, const Sample& sample) {
  const double largest =
      all_max(comm, sample.weights.empty() ? 0 : std::ranges::max(sample.weights));
  return any_rank(comm, std::ranges::count(sample.weights, largest) != std::ssize(sample.weights));
}

template <class Real>
Features features_of(const std::vector<Pick>& picks, std::size_t width) {
  std::vector<Real> values;
  values.reserve(picks.size() * width);
  for (const auto& [sample, row] : picks) {
    sample->rows.visit(row, [&](const auto* x) { values.insert(values.end(), x, x + width); });
  }
  return Features::own(std::move(values), width);
}

template <class Value>
auto list_of(const std::vector<Pick>& picks, Value value) {
  std::vector<decltype(value(*picks[0].sample, 0))> list;
  list.reserve(picks.size());
  for (const auto& [sample, row] : picks) list.push_back(value(*sample, row));
  return list;
}

}  // namespace

Population::Population(const Dataset& a, const Dataset& b, const MeasureTraits& traits, Run& run)
    : labels_(traits.labels), draw_options_{.seed = traits.data.seed} {
  PreparedPair data = prepare(a, b, traits.data, {labels_, traits.same_width}, run);
  samples_ = {std::move(data.a.outer), std::move(data.b.outer)};
  description_ = std::move(data.result);
  for (std::size_t side = 0; side < 2; ++side) {
    // Columns are matched by now, and rows no longer have their numbers.
    origins_[side] = {.source = description_.datasets[side].source,
                      .row_shape = (side == 0 ? a : b).origin.row_shape};
    weighted_ = has_unequal_weights(run.comm(), samples_[side]) || weighted_;
  }
}

void Population::join(const Communicator& across) {
  if (across.size() == 1) return;
  for (Sample& sample : samples_) {
    sample.rows = sample.rows.all_join(across);
    sample.weights = all_join(across, sample.weights);
    sample.labels = all_join(across, sample.labels);
    sample.targets = all_join(across, sample.targets);
    sample.input_rows = all_join(across, sample.input_rows);
  }
}

Shape Population::shape(std::size_t side) const {
  const DatasetSummary& summary = description_.datasets[side];
  return {summary.rows, summary.width, samples_[side].rows.holds_doubles() ? 8 : 4};
}

Dataset Population::dataset_of(const Choice& choice, std::size_t side) const {
  std::vector<Pick> picks;
  for (std::size_t from = 0; from < 2; ++from) {
    for (std::size_t row = 0; row < choice[from].size(); ++row) {
      if (choice[from][row]) picks.push_back({&samples_[from], row});
    }
  }
  const std::size_t width = samples_[side].rows.width();
  const bool doubles = samples_[0].rows.holds_doubles() || samples_[1].rows.holds_doubles();
  Dataset dataset{
      .features = doubles ? features_of<double>(picks, width) : features_of<float>(picks, width),
      .origin = origins_[side]};
  if (labels_ == LabelUse::classes) {
    dataset.labels = list_of(
        picks, [](const Sample& s, std::size_t row) { return s.classes.names[s.labels[row]]; });
  } else if (labels_ == LabelUse::targets) {
    dataset.labels =
        list_of(picks, [](const Sample& s, std::size_t row) { return s.targets[row]; });
  }
  if (weighted_) {  // With a mean of 1 on each side, so that rows of both can mix.
    dataset.weights = list_of(picks, [](const Sample& s, std::size_t row) {
      return s.weights[row] * static_cast<double>(s.total_rows);
    });
  }
  return dataset;
}

Dataset Population::whole(std::size_t side) const {
  Choice choice;
  choice[side].assign(samples_[side].rows.size(), true);
  return dataset_of(choice, side);
}

Dataset Population::draw(const Communicator& comm, std::size_t side, std::size_t rows,
                         std::uint64_t seed) const {
  Choice choice;
  choice[side] = choose_rows(comm, samples_[side].input_rows, rows, seed);
  return dataset_of(choice, side);
}

Population::Pair Population::disjoint_draws(const Communicator& comm, std::size_t side,
                                            std::size_t rows, std::uint64_t seed) const {
  Choice first;
  Choice second;
  first[side] = choose_rows(comm, samples_[side].input_rows, rows, seed);
  second[side] = choose_rows(comm, samples_[side].input_rows, 2 * rows, seed);
  for (std::size_t row = 0; row < first[side].size(); ++row) {
    if (first[side][row]) second[side][row] = false;
  }
  return {dataset_of(first, side), dataset_of(second, side)};
}

Population::Pair Population::shuffled(const Communicator& comm, std::uint64_t seed) const {
  std::vector<std::int64_t> numbers = samples_[0].input_rows;
  for (const std::int64_t row : samples_[1].input_rows) {
    numbers.push_back(description_.datasets[0].rows_read + row);
  }
  const std::vector<bool> chosen = choose_rows(comm, numbers, samples_[0].total_rows, seed);
  const auto middle = chosen.begin() + std::ssize(samples_[0].input_rows);
  const Choice first{std::vector(chosen.begin(), middle), std::vector(middle, chosen.end())};
  Choice second = first;
  for (std::vector<bool>& rows : second) rows.flip();
  return {dataset_of(first, 0), dataset_of(second, 1)};
}

}  // namespace otdist
