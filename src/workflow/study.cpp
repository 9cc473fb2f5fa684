#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/option_range.hpp"
#include "core/random.hpp"
#include "core/sorted.hpp"
#include "otdist/error.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "workflow/memory_check.hpp"
#include "workflow/overview.hpp"
#include "workflow/population.hpp"
#include "workflow/shelf.hpp"

namespace otdist {
namespace {

constexpr std::int64_t kMostRepeats = 100'000;
constexpr std::size_t kDefaultSizes = 5;
constexpr std::int64_t kSmallestDefaultSize = 16;

/// One run of the measure.
struct Trial {
  enum class Kind : std::uint8_t { within_a, within_b, between, observed, permuted };

  Kind kind;
  std::int64_t rows = 0;  ///< 0 for all.
  std::int64_t repeat = 0;

  /// It depends on no other size or count, so a longer study repeats a shorter one's values.
  [[nodiscard]] std::uint64_t seed(std::uint64_t of_study) const {
    return hash_pair(
        hash_pair(of_study, static_cast<std::uint64_t>(kind)),
        hash_pair(static_cast<std::uint64_t>(rows), static_cast<std::uint64_t>(repeat)));
  }
};

void check(const StudyOptions& options, const MeasureTraits& traits) {
  check_range("repeats", options.repeats, 1, kMostRepeats);
  check_range("permutations", options.permutations, 0, kMostRepeats);
  for (const std::int64_t size : options.sizes) {
    if (size < 1) throw InputError(fmt::format("--sizes must be at least 1, not {}", size));
  }
  if (options.permutations > 0 &&
      traits.data.a.cluster.index() + traits.data.b.cluster.index() > 0) {
    throw InputError(
        "--permutations cannot mix rows whose labels --cluster made for each dataset apart; use "
        "--measure sinkhorn, which needs no labels");
  }
}

/// Collective. Refuses before any row is read.
void check_memory(const Shelf& shelf, const Comparison& comparison, const StudyOptions& options,
                  const Context& context) {
  const DataOptions& data = comparison.traits.data;
  const auto drawn = [&](Shape shape, const DataOptions::Side& side) {
    shape.rows = std::min(shape.rows, side.max_samples.value_or(shape.rows));
    if (options.permutations > 0) return shape;
    shape.rows = std::min(
        shape.rows, options.sizes.empty() ? shape.rows / 2 + 1 : std::ranges::max(options.sizes));
    return shape;
  };
  const auto rows = with_preprocessing(
      [](Shape a, Shape b, int ranks, int /*threads*/) {
        return own_rows_memory(a, ranks) + own_rows_memory(b, ranks);
      },
      data.preprocess);
  const auto need = [&](Shape a, Shape b, int ranks, int threads) {
    return rows(a, b, ranks, threads) +
           comparison.memory_need(drawn(a, data.a), drawn(b, data.b), ranks, threads);
  };
  refuse_unless_fits(need, shelf.shape(0), shelf.shape(1), context.comm.size(),
                     static_cast<int>(all_max(context.comm, thread_count())),
                     memory_budget(context));
}

std::vector<std::int64_t> sizes_for(std::vector<std::int64_t> sizes, const Population& both) {
  const auto& [a, b] = both.description().datasets;
  const DatasetSummary& smaller = b.rows < a.rows ? b : a;
  if (sizes.empty()) {
    sizes = {std::max<std::int64_t>(smaller.rows / 2, 1)};
    while (sizes.size() < kDefaultSizes && sizes.back() / 2 >= kSmallestDefaultSize) {
      sizes.push_back(sizes.back() / 2);
    }
  }
  sort_unique(sizes);
  if (sizes.back() <= smaller.rows) return sizes;
  throw InputError(
      fmt::format("--sizes asks for {} rows, and {} has {} to draw from; ask for fewer",
                  sizes.back(), smaller.source, smaller.rows));
}

std::vector<Trial> trials_for(std::span<const std::int64_t> sizes, const StudyOptions& options,
                              const Population& both) {
  std::vector<Trial> trials;
  const auto add = [&](Trial::Kind kind, std::int64_t rows, std::int64_t count) {
    for (std::int64_t repeat = 0; repeat < count; ++repeat) trials.push_back({kind, rows, repeat});
  };
  for (const std::int64_t rows : sizes) {
    add(Trial::Kind::between, rows, options.repeats);
    if (2 * rows <= both.shape(0).rows) add(Trial::Kind::within_a, rows, options.repeats);
    if (2 * rows <= both.shape(1).rows) add(Trial::Kind::within_b, rows, options.repeats);
  }
  if (options.permutations == 0) return trials;
  if (both.shape(0).width != both.shape(1).width) {
    throw InputError("--permutations mixes the rows of A and B, whose widths differ; leave it out");
  }
  add(Trial::Kind::observed, 0, 1);
  add(Trial::Kind::permuted, 0, options.permutations);
  return trials;
}

PairShape shape_of(Trial trial, const Population& both) {
  PairShape pair{both.shape(trial.kind == Trial::Kind::within_b ? 1 : 0),
                 both.shape(trial.kind == Trial::Kind::within_a ? 0 : 1)};
  if (trial.rows > 0) pair.a.rows = pair.b.rows = trial.rows;
  return pair;
}

/// Collective.
Population::Pair datasets_for(Trial trial, const Population& both, const Communicator& comm) {
  const std::uint64_t seed = trial.seed(both.draw_options().seed);
  const auto rows = static_cast<std::size_t>(trial.rows);
  if (trial.kind == Trial::Kind::observed) return {both.whole(0), both.whole(1)};
  if (trial.kind == Trial::Kind::permuted) return both.shuffled(comm, seed);
  if (trial.kind != Trial::Kind::between) {
    return both.disjoint_draws(comm, static_cast<std::size_t>(trial.kind), rows, seed);
  }
  // Two seeds, or datasets whose rows correspond would give corresponding draws.
  return {both.draw(comm, 0, rows, seed), both.draw(comm, 1, rows, scramble(seed))};
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

std::optional<Study::Spread> spread_of(std::span<const Result* const> results) {
  if (results.empty()) return std::nullopt;
  Study::Spread spread;
  for (const Result* result : results) spread.values.push_back(value_in(*result));
  spread.mean = mean_of(spread.values);
  double sum = 0;
  for (const double value : spread.values) sum += square(value - spread.mean);
  if (results.size() > 1)
    spread.deviation = std::sqrt(sum / static_cast<double>(results.size() - 1));
  return spread;
}

/// The results of the trials, by what they were for.
struct Findings {
  std::span<const Trial> trials;
  std::span<const Result> results;

  [[nodiscard]] std::vector<const Result*> of(Trial::Kind kind, std::int64_t rows = 0) const {
    std::vector<const Result*> found;
    for (std::size_t k = 0; k < trials.size(); ++k) {
      if (trials[k].kind == kind && trials[k].rows == rows) found.push_back(&results[k]);
    }
    return found;
  }

  [[nodiscard]] Study::Size at(std::int64_t rows, const Population& both) const {
    const std::vector<const Result*> between = of(Trial::Kind::between, rows);
    Study::Size size{.rows = rows,
                     .between = *spread_of(between),
                     .noise_floor = {spread_of(of(Trial::Kind::within_a, rows)),
                                     spread_of(of(Trial::Kind::within_b, rows))}};
    for (std::size_t side = 0; side < 2; ++side) {
      std::int64_t lost = 0;
      for (const Result* result : between) {
        lost += std::ssize(both.sample(side).classes.names) - result->datasets[side].classes;
      }
      size.classes_lost[side] = static_cast<double>(lost) / static_cast<double>(between.size());
    }
    return size;
  }

  [[nodiscard]] Study::Test test(const MeasureTraits& traits) const {
    const Result& observed = *of(Trial::Kind::observed).front();
    Study::Test test{.observed = value_in(observed)};
    double as_extreme = 0;
    for (const Result* result : of(Trial::Kind::permuted)) {
      test.permuted.push_back(value_in(*result));
      as_extreme += at_least_as_far(*result, observed, traits) ? 1 : 0;
    }
    test.p_value = (as_extreme + 1) / static_cast<double>(test.permuted.size() + 1);
    return test;
  }

  /// What the solver cannot tell apart counts as a tie, which can only raise the p-value. Random
  /// projections are the same in every run, so their error plays no part.
  static bool at_least_as_far(Result first, Result second, const MeasureTraits& traits) {
    if (traits.kind == MeasureTraits::Kind::score) std::swap(first, second);
    first.standard_error = second.standard_error = std::nullopt;
    constexpr double kRounding = 1e-9;
    const double least = interval_of(second, traits)[0];
    return interval_of(first, traits)[1] >= least - kRounding * std::abs(least);
  }

  /// Those that do not depend on the draw.
  [[nodiscard]] bool all_have(const std::string& note) const {
    return std::ranges::all_of(
        results, [&](const Result& result) { return std::ranges::count(result.notes, note) > 0; });
  }
};

Study::Side side_of(const Population& both, std::size_t side) {
  Study::Side summary{.dataset = both.description().datasets[side]};
  const std::vector<std::size_t>& sizes = both.sample(side).classes.sizes;
  if (sizes.empty()) return summary;
  summary.smallest_class = static_cast<std::int64_t>(std::ranges::min(sizes));
  summary.largest_class = static_cast<std::int64_t>(std::ranges::max(sizes));
  return summary;
}

std::vector<std::string> notes_on(const Study& study, const Population& both,
                                  const Findings& findings) {
  std::vector<std::string> notes = both.description().notes;
  for (const std::string& note : findings.results.front().notes) {
    if (findings.all_have(note) && std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  for (std::size_t side = 0; side < 2; ++side) {
    std::int64_t lossy_rows = 0;
    for (const Study::Size& size : study.sizes) {
      if (size.classes_lost[side] > 0) lossy_rows = size.rows;
    }
    if (lossy_rows == 0) continue;
    const auto& [dataset, smallest, largest] = study.sides[side];
    notes.push_back(fmt::format("{}: its classes have {} to {} rows, and draws of {} miss some.",
                                dataset.source, smallest, largest, lossy_rows));
  }
  if (study.test && both.sample(0).classes.names != both.sample(1).classes.names) {
    notes.emplace_back("A and B have different class names, and that alone lowers the p-value.");
  }
  return notes;
}

}  // namespace

Study study(const Input& a, const Input& b, const Comparison& comparison,
            const StudyOptions& options, const Context& context) {
  check(options, comparison.traits);
  Run run(context);
  Shelf shelf(run);
  shelf.add(a, comparison.read[0], "dataset A");
  shelf.add(b, comparison.read[1], "dataset B");
  check_memory(shelf, comparison, options, context);
  const auto datasets = [&] {
    const Run::Phase phase(run, "read");
    return std::array{shelf.get(0, context), shelf.get(1, context)};
  }();
  Population both(*datasets[0], *datasets[1], comparison.traits, run);

  const std::vector<std::int64_t> sizes = sizes_for(options.sizes, both);
  const std::vector<Trial> trials = trials_for(sizes, options, both);
  std::vector<PairShape> shapes;
  shapes.reserve(trials.size());
  for (const Trial trial : trials) shapes.push_back(shape_of(trial, both));
  const double drawn_from = own_rows_memory(both.shape(0), 1) + own_rows_memory(both.shape(1), 1);
  Crew crew(shapes, comparison.memory_need, {.datasets = std::max(shelf.bytes(), drawn_from)}, run);
  both.join(crew.across());
  const std::vector<Result> results = crew.run_all(shapes, [&](std::size_t k, const Context& team) {
    const Population::Pair pair = datasets_for(trials[k], both, team.comm);
    return comparison.measure(pair[0], pair[1], both.draw_options(), team);
  });

  const Findings findings{trials, results};
  Study answer{.overview = overview_of(results, run),
               .sides = {side_of(both, 0), side_of(both, 1)}};
  for (const std::int64_t rows : sizes) answer.sizes.push_back(findings.at(rows, both));
  if (options.permutations > 0) answer.test = findings.test(comparison.traits);
  answer.overview.notes = notes_on(answer, both, findings);
  return answer;
}

}  // namespace otdist
