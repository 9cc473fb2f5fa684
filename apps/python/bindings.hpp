#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "catalog/binder.hpp"
#include "otdist/result.hpp"

namespace otdist::python {

namespace nb = nanobind;

void bind_measures(nb::module_& module);
void bind_workflows(nb::module_& module);
void bind_files(nb::module_& module);

// Paths need not be UTF-8, so texts from users cross as bytes.

inline std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
catalog::Settings settings_of(const nb::dict& given);

/// Each as the fields of the package's `Option`.
nb::list described(const std::vector<catalog::Option>& options);

/// The result's details as a dict of arrays that share their memory, or None.
nb::object details_of(const Result& result);

}  // namespace otdist::python
