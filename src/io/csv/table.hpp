#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/bytes.hpp"
#include "io/csv/records.hpp"

namespace otdist::io::csv {

struct Column {
  enum class Use : std::uint8_t {
    numbers,
    text,
    index,   ///< Unnamed and before the named ones, as pandas writes it.
    spacer,  ///< Unnamed and empty.
  };

  std::string name;  ///< Its position from 1, where it has none.
  Use use = Use::numbers;
  bool quoted = false;  ///< Its texts are in quotes, as R writes all but a missing one.
};

/// How a text file is laid out as a table.
struct Table {
  Dialect dialect;
  std::vector<Column> columns;
  bool has_header = false;
  /// Where the data start. Past the end if there are none.
  std::size_t offset = 0;
  std::size_t line = 1;
};

/// Works the layout out from the first rows, or refuses a file that leaves it in doubt.
Table find_table(Bytes& bytes);

}  // namespace otdist::io::csv
