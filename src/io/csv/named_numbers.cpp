#include "io/csv/named_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/csv/sample.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

std::optional<double> number_in(std::string_view cell) {
  const bool percent = cell.ends_with('%');
  if (percent) cell = trimmed(cell.substr(0, cell.size() - 1));
  const std::optional<double> number =
      parse_number(cell) ? parse_number(cell) : parse_number(cell, ',');
  return number && percent ? *number / 100 : number;
}

std::size_t column_of(const Row& header, std::string_view name) {
  const auto cell = std::ranges::find(header.cells, name, [](auto& text) { return folded(text); });
  return static_cast<std::size_t>(cell - header.cells.begin());
}

}  // namespace

std::vector<std::pair<std::string, double>> read_named_numbers(const std::string& path,
                                                               std::string_view name_column,
                                                               std::string_view number_column) {
  const std::vector<Row> rows = read_small_table(*open_plain(path));
  const auto header = std::ranges::find_if(rows, [&](const Row& row) {
    return std::max(column_of(row, name_column), column_of(row, number_column)) < row.cells.size();
  });
  const bool headed = header != rows.end();
  const std::size_t names = headed ? column_of(*header, name_column) : 0;
  const std::size_t numbers = headed ? column_of(*header, number_column) : 1;
  const auto has_number = [&](const Row& row) { return number_in(row.cell(numbers)).has_value(); };

  std::vector<std::pair<std::string, double>> table;
  for (auto row = headed ? header + 1 : std::ranges::find_if(rows, has_number); row < rows.end();
       ++row) {
    const std::string_view cell = row->cell(numbers);
    if (!headed && row->cells.size() > 2) {
      refuse(path,
             fmt::format("line {} has more than two columns; head the right ones '{}' and '{}'",
                         row->line, name_column, number_column));
    }
    if (means_missing(cell)) continue;
    if (!has_number(*row)) {
      refuse(path, fmt::format("line {}: {} is not a number; correct it", row->line, shown(cell)));
    }
    table.emplace_back(row->cell(names), *number_in(cell));
  }
  if (table.empty()) {
    refuse(path,
           fmt::format("has no rows of {},{}; write one to a line", name_column, number_column));
  }
  return table;
}

}  // namespace otdist::io::csv
