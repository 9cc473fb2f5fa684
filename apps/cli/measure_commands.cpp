#include <fmt/format.h>

#include "catalog/measures.hpp"
#include "catalog/page.hpp"
#include "catalog/report.hpp"
#include "cli/command.hpp"
#include "cli/summary.hpp"
#include "io/result_file.hpp"
#include "otdist/error.hpp"

namespace otdist::cli {
namespace {

/// The files that a run writes, and what they need of it.
struct Outputs {
  std::string result;
  std::string page;
  DetailRequest details;
};

Outputs declare_outputs(catalog::Binder& bind, const DetailRequest& offered) {
  Outputs outputs;
  bind.value({"out", "FILE", "Write the result, with any tables, as HDF5"}, outputs.result);
  catalog::declare_report(bind, outputs.page);
  outputs.details.tables = !outputs.result.empty() || !outputs.page.empty();
  bind.only_with("--out", !outputs.result.empty(), [&] {
    if (offered.plan) bind.flag({"plan", "", "Add the coupling"}, outputs.details.plan);
  });
  bind.only_with("--out or --report", outputs.details.tables, [&] {
    if (!offered.all_label_pairs) return;
    bind.flag({"all-label-pairs", "", "Add the distances between classes that exchange no mass"},
              outputs.details.all_label_pairs);
  });
  return outputs;
}

std::vector<catalog::Option> joined(std::vector<catalog::Option> options,
                                    const catalog::Binder& more) {
  options.insert(options.end(), more.options().begin(), more.options().end());
  return options;
}

std::vector<catalog::Option> default_options(const catalog::Measure& measure) {
  const catalog::Job job = measure.configure({});
  catalog::Binder bind;
  declare_outputs(bind, job.details_offered);
  return joined(job.options, bind);
}

Report run_measure(const catalog::Measure& measure, const Arguments& arguments, Context context) {
  catalog::Binder bind(arguments.settings);
  const Outputs outputs = declare_outputs(bind, measure.configure({}).details_offered);
  const catalog::Job job = measure.configure(bind.unused());
  if (outputs.details.all_label_pairs && !job.details_offered.all_label_pairs) {
    throw InputError(
        "--all-label-pairs needs classes, and --inner continuous has none; leave it out");
  }
  if (arguments.settings.contains("seed") && !job.random) {
    throw InputError(
        "--seed is used only with --max-samples, --cluster or a sliced measure; leave it out");
  }
  std::vector paths = {outputs.result, outputs.page};
  std::erase(paths, "");
  context.details = outputs.details;

  const Result result =
      catalog::compare_sources(job, arguments.operands[0], arguments.operands[1], context, paths);
  const std::string json = catalog::json_text(result, joined(job.options, bind));
  if (!outputs.result.empty()) io::write_result(outputs.result, result, json, context.comm);
  if (!outputs.page.empty()) {
    catalog::write_page(outputs.page, result, json, arguments.typed, context.comm);
  }
  return {.json = json, .lines = summary_lines(result), .converged = result.converged};
}

Command command_for(const catalog::Measure& measure) {
  const auto& [name, summary, alias] = measure.title;
  return {
      .name = name,
      .alias = alias,
      .group = "Measures",
      .summary = summary,
      .operands = {{"A", kDatasetHelp}, {"B", "The dataset to compare it with"}},
      .examples = {fmt::format("otdist {} train.h5 test.h5", name),
                   fmt::format("otdist {} a.h5 b.h5 --classes 3,4 --preprocess unit", name),
                   fmt::format("mpirun -np 8 otdist {} shards-a/ shards-b/ --json", name)},
      .options = [&] { return default_options(measure); },
      .run = std::bind_front(run_measure, std::cref(measure)),
      .resolve =
          [&](const catalog::Settings& settings) { return measure.configure(settings).options; }};
}

}  // namespace

std::vector<Command> measure_commands() {
  std::vector<Command> commands;
  for (const catalog::Measure& measure : catalog::measures()) {
    commands.push_back(command_for(measure));
  }
  return commands;
}

}  // namespace otdist::cli
