#include "catalog/workflows.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "catalog/file_checks.hpp"
#include "catalog/measures.hpp"
#include "catalog/page.hpp"
#include "catalog/workflow_output.hpp"
#include "io/csv/named_numbers.hpp"
#include "io/staging.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/wire.hpp"

namespace otdist::catalog {
namespace {

/// The options of all three.
struct Fields {
  std::size_t measure = 0;
  std::string csv;
  std::string page;
  std::string fit;
  StudyOptions study;
};

using Declare = void (*)(Binder&, Fields&);

void declare_matrix(Binder& bind, Fields& fields) {
  Option measure{"measure", "NAME", "What to compute. Its options apply too"};
  for (const Measure& entry : measures()) measure.choices.push_back(entry.title.name);
  bind.choice(std::move(measure), fields.measure);
  bind.value({"csv", "FILE", "Write the table as CSV"}, fields.csv);
  declare_report(bind, fields.page);
}

void declare_rank(Binder& bind, Fields& fields) {
  declare_matrix(bind, fields);
  bind.only_with("--measure otce", measures()[fields.measure].title.name == "otce", [&] {
    bind.value({"fit", "FILE", "Fit the coefficients to a CSV file of source,accuracy"},
               fields.fit);
  });
}

void declare_study(Binder& bind, Fields& fields) {
  declare_matrix(bind, fields);
  StudyOptions& study = fields.study;
  bind.value({"sizes", "LIST", "Rows to draw from each, such as 500,1000; by default halvings"},
             study.sizes);
  bind.value({"repeats", "R", "Draws at each size"}, study.repeats);
  bind.value({"permutations", "N", "Test on all rows whether both have one distribution"},
             study.permutations);
}

template <Declare DeclareOwn>
std::vector<Option> defaults_of() {
  Binder bind;
  Fields fields;
  DeclareOwn(bind, fields);
  return bind.options();
}

Settings without_alias(Settings settings) {
  const auto given = settings.find("measure");
  if (given == settings.end() || given->second.empty()) return settings;
  for (const Measure& measure : measures()) {
    if (given->second == measure.title.alias) given->second = measure.title.name;
  }
  return settings;
}

template <Declare DeclareOwn>
std::vector<Option> resolve(const Settings& settings) {
  Binder bind(without_alias(settings));
  Fields fields;
  DeclareOwn(bind, fields);
  std::vector<Option> options = measures()[fields.measure].configure(bind.unused()).options;
  options.insert(options.begin(), bind.options().begin(), bind.options().end());
  return options;
}

/// One call, from its settings to its files.
class Request {
 public:
  Request(const WorkflowCall& call, Declare declare, const Context& context)
      : call_(call), context_(context) {
    Binder bind(without_alias(call.settings));
    declare(bind, fields);
    job = measures()[fields.measure].configure(bind.unused());
    job.options.insert(job.options.end(), bind.options().begin(), bind.options().end());
  }

  /// Collective. Opens the stored inputs, the first as `first_side` and the rest as the other side,
  /// and makes the checks of file_checks.hpp.
  [[nodiscard]] std::vector<Input> open(std::size_t first_side) const {
    std::vector outputs = {fields.csv, fields.page};
    std::erase(outputs, "");
    check_outputs(outputs, std::span(&fields.fit, fields.fit.empty() ? 0 : 1), context_.comm);
    std::vector<Input> inputs = call_.inputs;
    std::vector<Source> sources;
    std::vector<std::string> ignored_in_memory;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const ReadOptions& read = job.read[k == 0 ? first_side : 1 - first_side];
      if (call_.load) inputs[k] = call_.load(k, read, ignored_in_memory);
      if (const auto* path = std::get_if<std::string>(&inputs[k])) {
        inputs[k] = Source(*path, read, context_);
      }
      if (const auto* source = std::get_if<Source>(&inputs[k])) {
        check_outputs(outputs, sources.emplace_back(*source), context_.comm);
      }
    }
    check_ignored_columns(job.read, sources, ignored_in_memory);
    return inputs;
  }

  /// Collective.
  template <class Answer>
  [[nodiscard]] WorkflowOutcome finish(Answer answer) const {
    const Json json = to_json(answer, job.options);
    agree_on_failure(context_.comm, [&] {
      if (context_.comm.rank() != 0) return;
      if (!fields.csv.empty()) io::write_text(fields.csv, csv_text(answer));
      if (!fields.page.empty()) io::write_text(fields.page, page_text(json, call_.command));
    });
    return {std::move(answer), json_text(json)};
  }

  Fields fields;
  Job job;

 private:
  const WorkflowCall& call_;
  const Context& context_;
};

WorkflowOutcome run_matrix(const WorkflowCall& call, const Context& context) {
  const Request request(call, declare_matrix, context);
  for (const Option& option : request.job.options) {
    for (const std::string& form : option.forms()) {
      if (form == option.name || !call.settings.contains(form)) continue;
      throw InputError(fmt::format("in a matrix every dataset is both A and B; give --{}, not --{}",
                                   option.name, form));
    }
  }
  return request.finish(matrix(request.open(0), request.job, context));
}

/// Collective.
RankOptions read_accuracies(const std::string& path, const Communicator& comm) {
  RankOptions known;
  agree_on_failure(comm, [&] {
    if (comm.rank() == 0)
      known.accuracies = io::csv::read_named_numbers(path, "source", "accuracy");
  });
  return {wire::all_join(comm, known.accuracies)};
}

WorkflowOutcome run_rank(const WorkflowCall& call, const Context& context) {
  if (call.inputs.empty()) throw InputError("a ranking takes a target and one source or more");
  const Request request(call, declare_rank, context);
  const std::string& path = request.fields.fit;
  const RankOptions known = path.empty() ? call.known : read_accuracies(path, context.comm);
  if (!known.accuracies.empty() && call.settings.contains("coefficients")) {
    throw InputError("--fit finds the coefficients; leave --coefficients out");
  }
  const std::vector<Input> inputs = request.open(1);
  return request.finish(
      rank(inputs.front(), {inputs.begin() + 1, inputs.end()}, request.job, known, context));
}

WorkflowOutcome run_study(const WorkflowCall& call, const Context& context) {
  if (call.inputs.size() != 2) throw InputError("a study takes two datasets");
  const Request request(call, declare_study, context);
  const std::vector<Input> inputs = request.open(0);
  return request.finish(study(inputs[0], inputs[1], request.job, request.fields.study, context));
}

constexpr auto kWorkflows = std::to_array<Workflow>({
    {"matrix", "Every dataset against every other", defaults_of<declare_matrix>,
     resolve<declare_matrix>, run_matrix},
    {"rank", "Which source is nearest to a target, or transfers best", defaults_of<declare_rank>,
     resolve<declare_rank>, run_rank},
    {"study", "The value against the sample size, its noise floor, and a p-value",
     defaults_of<declare_study>, resolve<declare_study>, run_study},
});

}  // namespace

std::span<const Workflow> workflows() { return kWorkflows; }

}  // namespace otdist::catalog
