#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace otdist::io {

/// What an array or column is to its dataset.
enum class Role : std::uint8_t { features, labels, weights };

/// "features", "labels" or "weights".
std::string name_of(Role role);
bool has_usual_name(Role role, std::string_view name);

}  // namespace otdist::io
