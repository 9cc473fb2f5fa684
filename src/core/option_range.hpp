#pragma once

#include <fmt/core.h>

#include <string_view>
#include <type_traits>

#include "otdist/error.hpp"

namespace otdist {

/// Refuses a `value` outside [least, most], by the option's name on the command line.
template <class Number>
void check_range(std::string_view option, Number value, std::type_identity_t<Number> least,
                 std::type_identity_t<Number> most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("--{} must be from {} to {}, not {}", option, least, most, value));
}

}  // namespace otdist
