#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace otdist::io::csv {

/// Reads a table of names and numbers: its two columns, or in a wider table, those headed
/// `name_column` and `number_column`. Rows without a number are left out, and 85% is 0.85.
std::vector<std::pair<std::string, double>> read_named_numbers(const std::string& path,
                                                               std::string_view name_column,
                                                               std::string_view number_column);

}  // namespace otdist::io::csv
