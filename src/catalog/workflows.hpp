#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/binder.hpp"
#include "otdist/workflows.hpp"

// `matrix`, `rank` and `study` with their options by name.
namespace otdist::catalog {

struct WorkflowCall {
  /// For `rank`, the target and then the sources.
  std::vector<Input> inputs;
  /// "measure", that measure's options, and those of `Workflow::options`.
  Settings settings;
  /// For `rank`, in place of the file that "fit" names.
  RankOptions known;
  /// What the user typed, for the page that "report" asks for.
  std::string command;
  /// Collective. If set, it gives each of the inputs, once it is known how that one is to be read.
  /// It adds the columns that it left out of rows in memory, folded, to `ignored`.
  std::function<Input(std::size_t, const ReadOptions&, std::vector<std::string>& ignored)> load;
};

struct WorkflowOutcome {
  std::variant<Matrix, Ranking, Study> answer;
  std::string json;
};

struct Workflow {
  std::string_view name;
  std::string_view summary;
  /// Its own options at their defaults, without the measure's.
  std::vector<Option> (*options)();
  /// Its own options and then the measure's, as these settings leave them.
  std::vector<Option> (*resolve)(const Settings& settings);
  /// Collective. Also writes the files that "csv" and "report" name.
  WorkflowOutcome (*run)(const WorkflowCall& call, const Context& context);
};

/// `matrix`, `rank` and `study`, in this order.
std::span<const Workflow> workflows();

}  // namespace otdist::catalog
