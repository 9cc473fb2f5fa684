#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/bytes.hpp"
#include "io/csv/records.hpp"

namespace otdist::io::csv {

struct Row {
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  std::string written;
  std::size_t offset = 0;
  std::size_t line = 0;

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
  [[nodiscard]] bool is_quoted(std::size_t column) const {
    return written.find('"' + std::string(cell(column)) + '"') != std::string::npos;
  }
};

/// The first rows of a file, in the dialect that suits them best.
struct Sample {
  Dialect dialect;
  std::vector<Row> rows;
};

Sample take_sample(Bytes& bytes);

/// All rows of a file of a few megabytes at most.
std::vector<Row> read_small_table(Bytes& bytes);

/// With either decimal mark.
bool is_number(std::string_view cell);

/// By majority, so that a slip in one cell is reported and does not turn a column into text.
bool holds_numbers(std::span<const Row> rows, std::size_t column);

/// Whether nearly all texts in a column come more than once, as the names of classes do.
bool repeats_itself(std::span<const Row> rows, std::size_t column);

/// The commonest number of cells; of equally common ones, that of the later rows.
std::size_t usual_width(const std::vector<Row>& rows);

}  // namespace otdist::io::csv
