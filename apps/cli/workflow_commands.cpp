#include <fmt/format.h>

#include <algorithm>

#include "catalog/measures.hpp"
#include "catalog/workflows.hpp"
#include "cli/command.hpp"
#include "cli/summary.hpp"

namespace otdist::cli {
namespace {

using Lines = std::vector<std::string>;
using Cells = std::vector<std::string>;

/// A wider matrix wraps on a terminal.
constexpr std::size_t kMostColumns = 12;

std::string number(double value) { return fmt::format("{:.6g}", value); }
std::string_view value_name(const Overview& overview) {
  return overview.scores ? "score" : "distance";
}

/// Right-aligned but for the last column, which is for names: their width is not known.
void add_table(Lines& lines, const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const Cells& row : rows) {
    for (std::size_t k = 0; k < widths.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  for (const Cells& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t k = 0; k < widths.size(); ++k)
      line += fmt::format("  {:>{}}", row[k], widths[k]);
    if (!row.back().empty()) line += "  " + row.back();
  }
}

Lines lines_of(const Matrix& matrix) {
  Lines lines = {fmt::format("{} {}s{}", matrix.overview.measure, value_name(matrix.overview),
                             matrix.overview.scores ? ", from each row to each column" : "")};
  const std::size_t columns = std::min(matrix.names.size(), kMostColumns);
  std::vector<Cells> rows = {{""}};
  for (std::size_t b = 0; b < columns; ++b) rows[0].push_back(std::to_string(b + 1));
  rows[0].emplace_back();
  for (std::size_t a = 0; a < matrix.names.size(); ++a) {
    Cells& row = rows.emplace_back(Cells{std::to_string(a + 1)});
    for (std::size_t b = 0; b < columns; ++b) row.push_back(number(matrix.values[a][b]));
    row.push_back(matrix.names[a]);
  }
  add_table(lines, rows);
  if (columns < matrix.names.size()) lines.emplace_back("  --csv and --json give all columns");
  return lines;
}

std::string fit_text(const Ranking::Fit& fit) {
  std::string text =
      fmt::format("  fit to {} sources: --coefficients {:.6g}; R squared {:.3g}, error {:.3g}",
                  fit.sources, fmt::join(fit.coefficients, ","), fit.r_squared, fit.rms_error);
  if (fit.held_out_rms_error) text += fmt::format(", or {:.3g} held out", *fit.held_out_rms_error);
  return text;
}

Lines lines_of(const Ranking& ranking) {
  Lines lines = {fmt::format("{} to {}, best first", ranking.overview.measure, ranking.target)};
  std::vector<Cells> rows = {{"", std::string(value_name(ranking.overview)), "from", "to", "rows"}};
  if (ranking.common_size) rows[0].push_back(fmt::format("at {} rows", *ranking.common_size));
  if (ranking.fit) rows[0].emplace_back("accuracy");
  rows[0].emplace_back("source");
  for (const Ranking::Entry& entry : ranking.entries) {
    Cells row = {fmt::format("{}{}", entry.tied ? "=" : "", rows.size()),
                 number(value_in(entry.result)), number(entry.interval[0]),
                 number(entry.interval[1]), std::to_string(entry.result.datasets[0].rows)};
    if (entry.at_common_size) row.push_back(number(*entry.at_common_size));
    if (ranking.fit) row.push_back(entry.accuracy ? number(*entry.accuracy) : "-");
    row.push_back(entry.source);
    rows.push_back(std::move(row));
  }
  add_table(lines, rows);
  if (std::ranges::any_of(ranking.entries, &Ranking::Entry::tied)) {
    lines.emplace_back("  = marks sources whose intervals meet, so their order is not certain");
  }
  if (ranking.fit) lines.push_back(fit_text(*ranking.fit));
  return lines;
}

std::string spread_text(const std::optional<Study::Spread>& spread) {
  if (!spread) return "-";
  const std::string mean = fmt::format("{:.5g}", spread->mean);
  return spread->deviation ? fmt::format("{} +- {:.2g}", mean, *spread->deviation) : mean;
}

Lines lines_of(const Study& study) {
  const Overview& overview = study.overview;
  Lines lines = {
      fmt::format("{} {} against the sample size", overview.measure, value_name(overview))};
  const bool classes = study.sides[0].largest_class > 0;
  std::vector<Cells> rows = {
      {"rows", "A against B", "A against A", "B against B", classes ? "classes lost" : ""}};
  for (const Study::Size& size : study.sizes) {
    rows.push_back({std::to_string(size.rows), spread_text(size.between),
                    spread_text(size.noise_floor[0]), spread_text(size.noise_floor[1]),
                    classes ? fmt::format("{:.4g}", fmt::join(size.classes_lost, " and ")) : ""});
  }
  add_table(lines, rows);
  if (const auto& test = study.test) {
    const auto [low, high] = std::ranges::minmax(test->permuted);
    lines.push_back(
        fmt::format("  p-value {:.3g}: {:.6g} on all rows, and {:.6g} to {:.6g} in {} permutations",
                    test->p_value, test->observed, low, high, test->permuted.size()));
  }
  lines.push_back("  A    " + dataset_text(study.sides[0].dataset));
  lines.push_back("  B    " + dataset_text(study.sides[1].dataset));
  return lines;
}

Report run_workflow(const catalog::Workflow& workflow, const Arguments& arguments,
                    const Context& context) {
  const catalog::WorkflowOutcome outcome =
      workflow.run({.inputs = {arguments.operands.begin(), arguments.operands.end()},
                    .settings = arguments.settings,
                    .command = arguments.typed},
                   context);
  return std::visit(
      [&](const auto& answer) {
        const Overview& overview = answer.overview;
        Report report{outcome.json, lines_of(answer), overview.converged};
        if (!overview.converged) report.lines.front() += " (not converged)";
        report.lines.push_back("  run  " + run_text(overview.run));
        for (const std::string& note : overview.notes) report.lines.push_back("note: " + note);
        return report;
      },
      outcome.answer);
}

std::vector<catalog::Option> options_of_all_measures() {
  std::vector<catalog::Option> all;
  for (const catalog::Measure& measure : catalog::measures()) {
    std::ranges::move(measure.configure({}).options, std::back_inserter(all));
  }
  return all;
}

}  // namespace

std::vector<Command> workflow_commands() {
  std::vector<Command> commands = {
      {.operands = {{"D1", kDatasetHelp}, {"D2...", "One or more others"}},
       .examples = {"otdist matrix *.h5 --csv distances.csv",
                    "otdist matrix a.h5 b.h5 c.h5 --measure sliced --projections 5000"}},
      {.operands = {{"TARGET", "The dataset to transfer to: B, for options such as --labels-b"},
                    {"SOURCE...", "The datasets to transfer from: each is A in turn"}},
       .examples = {"otdist rank target.h5 sources/*.h5 --report ranking.html",
                    "otdist rank target.h5 sources/*.h5 --measure otce --fit accuracies.csv"}},
      {.operands = {{"A", kDatasetHelp}, {"B", "The dataset to compare it with"}},
       .examples = {"otdist study train.h5 test.h5 --sizes 500,1000,2000 --repeats 10",
                    "otdist study a.h5 b.h5 --measure mmd --permutations 999"}}};
  for (std::size_t k = 0; k < commands.size(); ++k) {
    const catalog::Workflow& workflow = catalog::workflows()[k];
    commands[k].name = workflow.name;
    commands[k].group = "Many comparisons, with any measure";
    commands[k].summary = workflow.summary;
    commands[k].options = workflow.options;
    commands[k].measure_options = options_of_all_measures;
    commands[k].run = std::bind_front(run_workflow, std::cref(workflow));
    commands[k].resolve = workflow.resolve;
  }
  return commands;
}

}  // namespace otdist::cli
