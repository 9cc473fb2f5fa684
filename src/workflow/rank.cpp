#include <fmt/format.h>

#include <algorithm>

#include "distance/result_values.hpp"
#include "otdist/error.hpp"
#include "parallel/threads.hpp"
#include "workflow/memory_check.hpp"
#include "workflow/overview.hpp"
#include "workflow/population.hpp"
#include "workflow/score_fit.hpp"
#include "workflow/shelf.hpp"

namespace otdist {
namespace {

// On the shelf, the target is first and source k follows at k + 1.
constexpr std::size_t kTarget = 0;

std::int64_t rows_of(const Result& result) { return result.datasets[0].rows; }

std::optional<std::int64_t> common_size_for(std::span<const Result> results) {
  const auto [fewest, most] = std::ranges::minmax_element(results, {}, rows_of);
  if (rows_of(*most) <= 2 * rows_of(*fewest)) return std::nullopt;
  return rows_of(*fewest);
}

/// Collective. `results` again, with each larger source cut to `rows`.
Crew::Results at_size(std::int64_t rows, std::span<const Result> results, const Shelf& shelf,
                      const Comparison& comparison, Crew& crew) {
  Crew::Results cut(results.size());
  std::vector<PairShape> shapes;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (rows_of(results[k]) == rows) cut[k] = results[k];
    shapes.push_back({{rows, shelf.shape(k + 1).width}, shelf.shape(kTarget)});
  }
  const auto compare = [&](std::size_t k, const Context& team) {
    const auto source = shelf.get(k + 1, team);
    const auto target = shelf.get(kTarget, team);
    Run run(team);
    const Population both(*source, *target, comparison.traits, run);
    const DataOptions& options = both.draw_options();
    const Dataset sample = both.draw(team.comm, 0, static_cast<std::size_t>(rows), options.seed);
    return comparison.measure(sample, both.whole(1), options, team);
  };
  crew.complete("compare at common size", shapes, compare, cut);
  return cut;
}

void put_in_order(std::vector<Ranking::Entry>& entries, const MeasureTraits& traits) {
  const double sign = traits.kind == MeasureTraits::Kind::score ? -1 : 1;
  std::ranges::stable_sort(entries, {}, [&](const auto& e) { return sign * value_in(e.result); });
  for (Ranking::Entry& entry : entries) entry.interval = interval_of(entry.result, traits);
  for (Ranking::Entry& entry : entries) {
    entry.tied = std::ranges::any_of(entries, [&](const Ranking::Entry& other) {
      return &other != &entry && other.interval[0] <= entry.interval[1] &&
             entry.interval[0] <= other.interval[1];
    });
  }
}

void add_notes(Ranking& ranking) {
  std::vector<std::string>& notes = ranking.overview.notes;
  if (ranking.common_size) {
    notes.push_back(fmt::format(
        "The sources differ in size, and small samples lie farther from everything. Compare the "
        "values at {} rows too.",
        *ranking.common_size));
  }
  if (ranking.fit && !ranking.fit->held_out_rms_error) {
    notes.emplace_back("Three coefficients fit any three accuracies; add more to test the fit.");
  }
}

}  // namespace

Ranking rank(const Input& target, const std::vector<Input>& sources, const Comparison& comparison,
             const RankOptions& options, const Context& context) {
  if (sources.empty()) throw InputError("a ranking takes a target and one source or more");
  const bool fits = !options.accuracies.empty();
  if (fits && !comparison.traits.coefficients) throw InputError("--fit needs --measure otce");
  Run run(context);
  Shelf shelf(run);
  shelf.add(target, comparison.read[1], "the target");
  std::vector<std::string> names;
  std::vector<PairShape> shapes;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    shelf.add(sources[k], comparison.read[0], fmt::format("source {}", k));
    names.push_back(shelf.name(k + 1));
    shapes.push_back({shelf.shape(k + 1), shelf.shape(kTarget)});
  }
  const std::vector<std::optional<double>> accuracies = accuracies_of(names, options);
  // Only the target's factors are used again, and sources must not crowd them out in between.
  const double per_dataset = 2 * shelf.bytes() / static_cast<double>(sources.size() + 1);
  const double factors = 2 * own_rows_memory(shelf.shape(kTarget), 1) +
                         per_dataset * static_cast<double>(all_max(run.comm(), thread_count()));
  Crew crew(shapes, comparison.memory_need, {shelf.bytes(), factors}, run);
  shelf.stock(crew);

  const std::vector<Result> results = crew.run_all(shapes, [&](std::size_t k, const Context& team) {
    const auto source = shelf.get(k + 1, team);
    return comparison.compute(*source, *shelf.get(kTarget, team), team);
  });
  Ranking ranking{.target = shelf.name(kTarget), .common_size = common_size_for(results)};
  for (std::size_t k = 0; k < sources.size(); ++k) {
    ranking.entries.push_back(
        {.source = names[k], .result = results[k], .accuracy = accuracies[k]});
  }
  MeasureTraits traits = comparison.traits;
  if (fits) {
    ranking.fit = fit_scores(ranking.entries);
    traits.coefficients = std::array{ranking.fit->coefficients[0], ranking.fit->coefficients[1]};
  }
  bool converged = true;
  if (ranking.common_size) {
    const Crew::Results cut = at_size(*ranking.common_size, results, shelf, comparison, crew);
    for (std::size_t k = 0; k < cut.size(); ++k) {
      ranking.entries[k].at_common_size =
          fits ? score_of(*cut[k], ranking.fit->coefficients) : value_in(*cut[k]);
      converged = converged && cut[k]->converged;
    }
  }
  put_in_order(ranking.entries, traits);
  ranking.overview = overview_of(results, run);
  ranking.overview.converged = ranking.overview.converged && converged;
  add_notes(ranking);
  return ranking;
}

}  // namespace otdist
