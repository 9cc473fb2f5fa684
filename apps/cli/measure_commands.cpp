#include <fmt/format.h>

#include "catalog/measures.hpp"
#include "catalog/report.hpp"
#include "cli/command.hpp"
#include "cli/summary.hpp"

namespace otdist::cli {
namespace {

Report run_measure(const catalog::Measure& measure, const Arguments& arguments,
                   const Context& context) {
  const catalog::Job job = measure.configure(arguments.settings);
  const Result result =
      catalog::compare_sources(job, arguments.operands[0], arguments.operands[1], context);
  return {.json = catalog::json_text(result, job.options),
          .lines = summary_lines(result),
          .converged = result.converged};
}

Command command_for(const catalog::Measure& measure) {
  const auto& [name, summary, alias] = measure.title;
  return {.name = name,
          .alias = alias,
          .group = "Measures",
          .summary = summary,
          .operands = {{"A", "A file, file.h5:/group, or shards: a folder, quoted pattern or list"},
                       {"B", "The dataset to compare it with"}},
          .examples = {fmt::format("otdist {} train.h5 test.h5", name),
                       fmt::format("otdist {} a.h5 b.h5 --classes 3,4 --preprocess unit", name),
                       fmt::format("mpirun -np 8 otdist {} shards-a/ shards-b/ --json", name)},
          .options = [&] { return measure.configure({}).options; },
          .run = std::bind_front(run_measure, std::cref(measure))};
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
