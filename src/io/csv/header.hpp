#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/csv/sample.hpp"

namespace otdist::io::csv {

/// Positions among the rows of a sample.
struct Top {
  std::optional<std::size_t> header;
  std::size_t data = 0;
};

/// Tells titles, the header and data apart, or refuses a first row that could be either.
Top find_top(const std::string& path, const Sample& sample);

}  // namespace otdist::io::csv
