#include "io/csv/row_parser.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "io/file.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {

inline double* RowParser::number_at(std::size_t column, std::size_t row) const {
  if (column >= slots_.size() || slots_[column].stride == 0) return nullptr;
  double* const* numbers = std::get_if<double*>(&slots_[column].out);
  return numbers == nullptr ? nullptr : *numbers + row * slots_[column].stride;
}

/// Without quotes a number's end is its cell's end, so the text is gone through only once. Any
/// other cell goes to `take`, which moves on to the next `column`.
template <class Take>
[[gnu::flatten]] void RowParser::split(std::string_view line, std::size_t row, std::size_t& column,
                                       const Take& take) const {
  const char separator = table_.dialect.separator;
  const char mark = table_.dialect.decimal_mark;
  const fast_float::parse_options options(fast_float::chars_format::general,
                                          mark == separator ? '\n' : mark);
  const char* const end = line.data() + line.size();
  for (const char* cell = line.data();; ++cell) {
    double* value = number_at(column, row);
    fast_float::from_chars_result parsed{cell, std::errc::invalid_argument};
    if (value != nullptr) parsed = fast_float::from_chars_advanced(cell, end, *value, options);
    if (parsed.ec == std::errc() && (parsed.ptr == end || *parsed.ptr == separator) &&
        std::isfinite(*value)) {
      ++column;
      cell = parsed.ptr;
    } else {
      const char* begin = std::exchange(cell, std::find(cell, end, separator));
      take(std::string_view(begin, cell));
    }
    if (cell == end) return;
  }
}

bool RowParser::store(std::size_t column, std::size_t row, std::string_view cell) const {
  double* value = number_at(column, row);
  if (value == nullptr) return store_other(column, row, cell);
  const char mark = table_.dialect.decimal_mark;
  std::optional<double> number = parse_number(cell, mark);
  if (!number) number = parse_number(trimmed(cell), mark);
  if (!number && table_.columns[column].use == Column::Use::text) number = parse_truth(cell);
  *value = number.value_or(NAN);
  return std::isfinite(*value);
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
    // R marks a missing text by leaving out the quotes.
    if (cell == "NA" && column < slots_.size() && table_.columns[column].quoted &&
        records.written().find(R"("NA")") == std::string_view::npos) {
      cell = "";
    }
    // A cell too many is the better explanation of any bad one before it.
    if (!store(column, row, cell) && (!bad_column || column == slots_.size())) {
      bad_column = column;
      bad_cell = cell;
    }
    ++column;
  };
  if (const std::string_view line = records.next_if_plain(); !line.empty()) {
    split(line, row, column, take);
  } else {
    const Records::Status status = records.next(take);
    if (status == Records::Status::end) refuse_truncated(path_);
    check_status(status, path_, records.line());
  }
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
