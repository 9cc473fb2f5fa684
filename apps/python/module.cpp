#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "catalog/declarations.hpp"
#include "otdist/error.hpp"
#include "otdist/version.hpp"
#include "parallel/host.hpp"
#include "python/bindings.hpp"

namespace otdist::python {
namespace {

void raise_as(PyObject* type, const char* message) {
  const nb::object text = nb::steal(
      PyUnicode_DecodeUTF8(message, static_cast<Py_ssize_t>(std::strlen(message)), "replace"));
  PyErr_SetObject(type, text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as(PyExc_ValueError, error.what());
  } catch (const Stopped& error) {  // By another rank's interrupt.
    raise_as(PyExc_KeyboardInterrupt, error.what());
  } catch (const Error& error) {
    raise_as(PyExc_RuntimeError, error.what());
  }
}

nb::list resource_options() {
  catalog::Binder bind;
  catalog::Resources resources;
  catalog::declare_resources(bind, resources);
  return described(bind.options());
}

}  // namespace

catalog::Settings settings_of(const nb::dict& given) {
  catalog::Settings settings;
  for (const auto [name, text] : given) {
    settings[nb::cast<std::string>(name)] = string_of(nb::cast<nb::bytes>(text));
  }
  return settings;
}

nb::list described(const std::vector<catalog::Option>& options) {
  nb::list list;
  for (const catalog::Option& option : options) {
    list.append(nb::make_tuple(option.forms(), option.placeholder.empty(), option.values.front(),
                               option.help, option.choices, option.unmet));
  }
  return list;
}

NB_MODULE(_core, module) {
  nb::register_exception_translator(translate);
  module.attr("version") = version();
  module.def("resource_options", resource_options);
  module.def("end_idle_threads", end_idle_threads);
  bind_measures(module);
  bind_workflows(module);
  bind_files(module);
}

}  // namespace otdist::python
