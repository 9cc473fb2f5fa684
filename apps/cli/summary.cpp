#include "cli/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/words.hpp"

namespace otdist::cli {
namespace {

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string entry(std::string_view name, std::string_view text) {
  return fmt::format("  {:<19}{}", name, text);
}

std::string cost_text(const Result& result) {
  std::string text = fmt::format("{:.6g}", *result.cost);
  if (result.lower_bound && result.upper_bound) {
    text += fmt::format(", between {:.9g} and {:.9g}", *result.lower_bound, *result.upper_bound);
  }
  if (result.standard_error) text += fmt::format(", standard error {:.2g}", *result.standard_error);
  return text;
}

std::string pair_text(const NamedPair& pair) {
  return fmt::format("'{}' of A and '{}' of B, {:.4g} apart, with {:.3g}% of the mass", pair.a,
                     pair.b, pair.distance, 100 * pair.mass);
}

}  // namespace

std::string dataset_text(const DatasetSummary& dataset) {
  std::string text = dataset.source + ": ";
  if (dataset.rows != dataset.rows_read) text += fmt::format("{} of ", dataset.rows);
  text += counted(dataset.rows_read, "row", "rows") + ", " +
          counted(dataset.width, "feature", "features");
  if (!dataset.features_key.empty()) text += fmt::format(" from '{}'", dataset.features_key);
  if (dataset.classes > 0) {
    text += ", " + counted(dataset.classes, "class", "classes");
  } else if (!dataset.labels_key.empty()) {
    text += ", targets";
  }
  if (!dataset.labels_key.empty()) text += fmt::format(" from '{}'", dataset.labels_key);
  if (!dataset.weights_key.empty()) text += fmt::format(", weights from '{}'", dataset.weights_key);
  return text;
}

std::string run_text(const RunSummary& run) {
  double seconds = 0;
  for (const auto& phase : run.seconds) seconds += phase.second;
  return fmt::format("{:.2f} s on {} of {}, at most {} a rank", seconds,
                     counted(run.ranks, "rank", "ranks"), counted(run.threads, "thread", "threads"),
                     readable_bytes(static_cast<double>(std::ranges::max(run.peak_memory))));
}

std::vector<std::string> summary_lines(const Result& result) {
  std::vector<std::string> lines = {result.measure + (result.converged ? "" : " (not converged)")};
  const auto add = [&](std::string_view name, std::optional<double> value) {
    if (value) lines.push_back(entry(name, fmt::format("{:.6g}", *value)));
  };
  add("score", result.score);
  add("domain difference", result.domain_difference);
  add("task difference", result.task_difference);
  add("distance", result.distance);
  if (result.cost) lines.push_back(entry("cost", cost_text(result)));
  if (result.feature_cost && result.label_cost) {
    lines.push_back(
        entry("cost of the plan", fmt::format("{:.4g} from features, {:.4g} from labels",
                                              *result.feature_cost, *result.label_cost)));
  }
  if (result.closest_classes && result.farthest_classes) {
    lines.push_back(entry("closest classes", pair_text(*result.closest_classes)));
    lines.push_back(entry("farthest classes", pair_text(*result.farthest_classes)));
  }
  add("epsilon", result.epsilon);
  lines.push_back(entry("A", dataset_text(result.datasets[0])));
  lines.push_back(entry("B", dataset_text(result.datasets[1])));
  lines.push_back(entry("run", run_text(result.run)));
  for (const std::string& note : result.notes) lines.push_back("note: " + note);
  return lines;
}

}  // namespace otdist::cli
