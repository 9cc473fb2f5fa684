#include "catalog/workflows.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/bindings.hpp"
#include "python/inputs.hpp"

namespace otdist::python {
namespace {

const catalog::Workflow& workflow_named(std::string_view name) {
  const auto found = std::ranges::find(catalog::workflows(), name, &catalog::Workflow::name);
  if (found == catalog::workflows().end()) throw nb::key_error();
  return *found;
}

std::string run_workflow(std::string_view name, const std::vector<nb::object>& operands,
                         const nb::dict& given, nb::handle running,
                         std::vector<std::pair<std::string, double>> accuracies) {
  const catalog::Workflow& workflow = workflow_named(name);
  catalog::Settings settings = settings_of(given);
  Call call(running, settings);
  const auto load = [&](std::size_t k, const ReadOptions& read, std::vector<std::string>& ignored) {
    return input_of(operands[k], read, call, ignored);
  };
  const catalog::WorkflowCall request{.inputs = std::vector<Input>(operands.size()),
                                      .settings = settings,
                                      .known = {std::move(accuracies)},
                                      .command = "otdist." + std::string(name) + "(...)",
                                      .load = load};
  std::string json;
  call.run([&] { json = workflow.run(request, call.context).json; });
  return json;
}

}  // namespace

void bind_workflows(nb::module_& module) {
  module.def("workflow_options",
             [](std::string_view name) { return described(workflow_named(name).options()); });
  module.def("run_workflow", run_workflow);
}

}  // namespace otdist::python
