#include "catalog/measures.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "catalog/report.hpp"
#include "otdist/error.hpp"
#include "otdist/solve.hpp"
#include "parallel/collectives.hpp"
#include "python/bindings.hpp"
#include "python/inputs.hpp"

namespace otdist::python {
namespace {

template <int Axes>
using Doubles = nb::ndarray<const double, nb::ndim<Axes>, nb::c_contig, nb::device::cpu>;

const catalog::Measure& measure_named(std::string_view name) {
  const auto found = std::ranges::find(catalog::measures(), name,
                                       [](const auto& measure) { return measure.title.name; });
  if (found == catalog::measures().end()) throw nb::key_error();
  return *found;
}

nb::list list_measures() {
  nb::list list;
  for (const catalog::Measure& measure : catalog::measures()) {
    list.append(nb::make_tuple(measure.title.name, measure.title.summary,
                               described(measure.configure({}).options)));
  }
  return list;
}

/// The caller's function may keep or change its arguments, so they are copies.
nb::object copy_of(const Features& rows) {
  const nb::ndarray<nb::numpy, const double> view(std::get<const double*>(rows.values),
                                                  {rows.rows, rows.width});
  return nb::cast(view, nb::rv_policy::reference).attr("copy")();
}

/// `checked` gives costs of the right shape and type.
FeatureCost cost_by(nb::handle checked, Call& call) {
  if (checked.is_none()) return {};
  return [checked, &call](const Features& a, const Features& b, double* out) {
    call.in_python([&] {
      const auto costs = nb::cast<Doubles<2>>(checked(copy_of(a), copy_of(b)));
      std::copy_n(costs.data(), a.rows * b.rows, out);
    });
  };
}

/// Collective. The tables by class are small, so every rank gets all of them.
void share_class_pairs(Result& result, const Communicator& comm) {
  if (!result.details || comm.size() == 1) return;
  Details details = *result.details;
  details.class_pairs = all_join(comm, details.class_pairs);
  result.details = std::make_shared<const Details>(std::move(details));
}

/// What the JSON is made from. That takes longer than a small problem, so it waits until asked for.
struct Answer {
  Result result;
  std::vector<catalog::Option> options;
};

std::string json_of(const nb::capsule& kept) {
  const auto* answer = static_cast<const Answer*>(kept.data());
  return catalog::json_text(answer->result, answer->options);
}

/// The fields of the package's `Outcome`.
nb::tuple outcome_of(Result result, std::vector<catalog::Option> options) {
  nb::dict numbers;
  numbers["converged"] = result.converged;
  for (const auto& [name, field] : catalog::kResultFields) {
    if (result.*field) numbers[nb::str(name.data(), name.size())] = *(result.*field);
  }
  const nb::object details = details_of(result);
  const nb::capsule answer(new Answer{std::move(result), std::move(options)},
                           [](void* kept) noexcept { delete static_cast<Answer*>(kept); });
  return nb::make_tuple(numbers, answer, details);
}

nb::tuple compare(std::string_view name, nb::handle a, nb::handle b, const nb::dict& given,
                  nb::handle running, nb::handle feature_cost, bool detailed,
                  bool all_label_pairs) {
  catalog::Settings settings = settings_of(given);
  Call call(running, settings);
  catalog::Job job = measure_named(name).configure(settings, cost_by(feature_cost, call));
  if (all_label_pairs && !job.details_offered.all_label_pairs) {
    throw InputError("all_label_pairs needs transport between classes; leave it out");
  }
  call.context.details = {detailed, detailed, all_label_pairs};
  Result result;
  call.run([&] {
    const Input first = input_of(a, job.read[0], call, job.ignored_in_memory);
    const Input second = input_of(b, job.read[1], call, job.ignored_in_memory);
    result = catalog::compare_sources(job, first, second, call.context);
    share_class_pairs(result, call.context.comm);
  });
  return outcome_of(std::move(result), std::move(job.options));
}

std::vector<double> weights_of(const std::optional<Doubles<1>>& histogram) {
  if (!histogram) return {};
  return {histogram->data(), histogram->data() + histogram->size()};
}

nb::tuple solve_matrix(const Doubles<2>& cost, const std::optional<Doubles<1>>& a,
                       const std::optional<Doubles<1>>& b, const nb::dict& given,
                       nb::handle running, bool detailed) {
  catalog::Settings settings = settings_of(given);
  Call call(running, settings);
  catalog::Binder bind(settings);
  SolverOptions options;
  catalog::declare_solve(bind, options);
  if (!bind.unused().empty()) {
    throw InputError("solve does not use " + bind.unused().begin()->first + "; see its help");
  }
  call.context.details = {detailed, detailed};
  Result result;
  call.run([&] {
    result = solve(Features::view(cost.data(), cost.shape(0), cost.shape(1)), weights_of(a),
                   weights_of(b), options, call.context);
  });
  return outcome_of(std::move(result), bind.options());
}

nb::list solve_options() {
  catalog::Binder bind;
  SolverOptions options;
  catalog::declare_solve(bind, options);
  return described(bind.options());
}

}  // namespace

void bind_measures(nb::module_& module) {
  const nb::arg any;
  module.def("measures", list_measures);
  module.def("has_plan", [](std::string_view name) {
    return measure_named(name).configure({}).details_offered.plan;
  });
  module.def("compare", compare, any, any, any, any, any, nb::arg().none(), any, any);
  module.def("solve", solve_matrix, any, nb::arg().none(), nb::arg().none(), any, any, any);
  module.def("json_of", json_of);
  module.def("solve_options", solve_options);
}

}  // namespace otdist::python
