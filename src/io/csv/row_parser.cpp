#include "io/csv/row_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "io/file.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

/// Counts and pixels, which fill many large tables, without the general parser.
bool parse_small_count(std::string_view cell, double& value) {
  if (cell.empty() || cell.size() > 4) return false;
  unsigned count = 0;
  for (const char c : cell) {
    const auto digit = static_cast<unsigned>(c - '0');
    if (digit > 9) return false;
    count = 10 * count + digit;
  }
  value = count;
  return true;
}

}  // namespace

inline bool RowParser::store(std::size_t column, std::size_t row, std::string_view cell) const {
  if (column < slots_.size() && slots_[column].stride != 0) {
    if (double* const* numbers = std::get_if<double*>(&slots_[column].out)) {
      double& value = (*numbers)[row * slots_[column].stride];
      if (parse_small_count(cell, value)) return true;
      const char mark = table_.dialect.decimal_mark;
      std::optional<double> number = parse_number(cell, mark);
      if (!number) number = parse_number(trimmed(cell), mark);
      value = number.value_or(NAN);
      return std::isfinite(value);
    }
  }
  return store_other(column, row, cell);
}

bool RowParser::store_other(std::size_t column, std::size_t row, std::string_view cell) const {
  if (column >= slots_.size() || table_.columns[column].use == Column::Use::spacer) {
    return trimmed(cell).empty();
  }
  const Slot& slot = slots_[column];
  if (slot.stride == 0) return true;
  std::string& text = std::get<std::string*>(slot.out)[row * slot.stride];
  text = trimmed(cell);
  if (table_.dialect.decimal_mark == ',' && parse_number(text, ',')) {
    std::ranges::replace(text, ',', '.');
  }
  // Among numbers, a word for a missing one is not a class.
  if (table_.columns[column].use == Column::Use::numbers && !parse_integer(text) &&
      means_missing(text)) {
    text.clear();
  }
  return true;
}

void RowParser::parse(Records& records, std::size_t row) const {
  std::size_t column = 0;
  std::optional<std::size_t> bad_column;
  std::string bad_cell;
  const auto take = [&](std::string_view cell) {
    // A cell too many is the better explanation of any bad one before it.
    if (!store(column, row, cell) && (!bad_column || column == slots_.size())) {
      bad_column = column;
      bad_cell = cell;
    }
    ++column;
  };
  const Records::Status status = records.next(take);
  if (status == Records::Status::end) refuse_truncated(path_);
  check_status(status, path_, records.line());
  while (column < slots_.size()) take("");
  if (bad_column) refuse_cell(records.line(), *bad_column, trimmed(bad_cell));
}

void RowParser::refuse_cell(std::size_t line, std::size_t column, std::string_view cell) const {
  if (column >= slots_.size() || table_.columns[column].use == Column::Use::spacer) {
    refuse(path_, fmt::format("line {}: cell {}, {}, is in no column; name every column in the "
                              "header, and quote cells that hold the separator",
                              line, column + 1, shown(cell)));
  }
  std::string problem = "is empty; fill it in or remove the row";
  if (!cell.empty() && means_missing(cell)) {
    problem = fmt::format("holds {}, a missing value; fill it in or remove the row", shown(cell));
  } else if (!is_utf8(cell)) {
    problem = fmt::format("holds {}, which is not UTF-8 text; save the file as UTF-8", shown(cell));
  } else if (!cell.empty()) {
    problem = fmt::format(
        "holds {}, which is not a finite number written like 1234{}5; correct "
        "it, or drop the column with --ignore-columns",
        shown(cell), table_.dialect.decimal_mark);
  }
  refuse(path_,
         fmt::format("line {}: column {} {}", line, shown(table_.columns[column].name), problem));
}

}  // namespace otdist::io::csv
