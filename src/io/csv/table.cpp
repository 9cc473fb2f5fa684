#include "io/csv/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "io/csv/header.hpp"
#include "io/csv/sample.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

using Rows = std::span<const Row>;

/// Such as 1,250, which is a whole number where `mark` sets off thousands.
bool may_group_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         parse_integer(cell.substr(at + 1));
}

char decimal_mark_of(const std::string& path, const Table& table, Rows rows) {
  const char usual = table.dialect.separator == ';' ? ',' : '.';
  const char unusual = usual == ',' ? '.' : ',';
  std::ptrdiff_t lead = 0;
  std::string doubt;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const std::string_view cell = row.cell(column);
      if (table.columns[column].use != Column::Use::numbers || !is_number(cell)) continue;
      if (cell.find(usual) != std::string_view::npos) ++lead;
      if (cell.find(unusual) == std::string_view::npos) continue;
      if (!may_group_thousands(cell, unusual)) {
        --lead;
      } else if (doubt.empty()) {
        doubt = fmt::format("line {}: {} in column {}", row.line, shown(cell),
                            shown(table.columns[column].name));
      }
    }
  }
  if (lead < 0) return unusual;
  if (doubt.empty()) return usual;
  refuse(path, doubt +
                   " may have a decimal mark or a thousands separator; save the file with "
                   "commas between cells, decimal points and no separators in numbers");
}

std::vector<Column> columns_of(const Row* header, Rows data, std::size_t width) {
  std::vector<Column> columns(width);
  bool first = true;
  for (std::size_t index = 0; index < width; ++index) {
    Column& column = columns[index];
    std::string_view name = header == nullptr ? "" : header->cell(index);
    // numpy.savetxt starts its header as a comment.
    if (index == 0 && name.starts_with("# ")) name = trimmed(name.substr(2));
    const bool unnamed = name.empty() || name.starts_with("Unnamed: 0");
    column.name = unnamed ? std::to_string(index + 1) : std::string(name);
    if (!holds_numbers(data, index)) {
      column.use = Column::Use::text;
      const auto quoted = [&](const Row& row) { return row.is_quoted(index); };
      column.quoted = 2 * std::ranges::count_if(data, quoted) > std::ssize(data);
    }
    if (unnamed && std::ranges::all_of(data, [&](auto& row) { return row.cell(index).empty(); })) {
      column.use = Column::Use::spacer;
    } else if (unnamed && header != nullptr && (first || !name.empty())) {
      column.use = Column::Use::index;
    }
    first = first && name.empty();
  }
  return columns;
}

/// R's write.table gives its quoted row names no cell in the header.
bool omits_row_names(const Row& header, Rows data) {
  std::set<std::string_view> names;
  return !data.empty() && std::ranges::all_of(data, [&](const Row& row) {
    return row.cells.size() == header.cells.size() + 1 && row.written.starts_with('"') &&
           names.insert(row.cell(0)).second &&
           (!is_number(row.cell(0)) || parse_integer(row.cell(0)));
  });
}

/// One column has no separator to show that its commas are decimal marks. Only "0,05" and "-0,5"
/// do.
void refuse_lone_decimals(const std::string& path, const Table& table, Rows data) {
  if (table.dialect.separator != ',' || table.columns.size() > (table.has_header ? 1 : 2)) return;
  const auto is_decimal = [](const Row& row) { return is_number(trimmed(row.written)); };
  const auto shows_it = [&](const Row& row) {
    return row.cells.size() == 2 && (table.has_header || row.cell(0) == "-0" ||
                                     (row.cell(1).size() > 1 && row.cell(1).starts_with('0')));
  };
  const auto found = std::ranges::find_if(data, shows_it);
  if (found == data.end() || !std::ranges::all_of(data, is_decimal)) return;
  refuse(path, fmt::format("line {}: {} may be two cells or have a decimal comma; name both "
                           "columns in a header, or save the file with decimal points",
                           found->line, shown(trimmed(found->written))));
}

void check_names(const std::string& path, const Row& header, const std::vector<Column>& columns) {
  std::set<std::string> seen;
  for (const Column& column : columns) {
    const bool listed = column.use == Column::Use::numbers || column.use == Column::Use::text;
    if (!listed || seen.insert(folded(column.name)).second) continue;
    refuse(path, fmt::format("line {}: two columns are named {}; rename one", header.line,
                             shown(column.name)));
  }
}

}  // namespace

Table find_table(Bytes& bytes) {
  const std::string& path = bytes.path();
  Sample sample = take_sample(bytes);
  if (sample.rows.empty()) refuse(path, "holds only empty rows; write it again");
  const Top top = find_top(path, sample);
  Row* header = top.header ? &sample.rows[*top.header] : nullptr;
  const Rows data = Rows(sample.rows).subspan(top.data);
  if (header != nullptr && omits_row_names(*header, data))
    header->cells.emplace(header->cells.begin());
  const std::size_t width = header != nullptr ? header->cells.size() : usual_width(sample.rows);
  Table table{
      .dialect = sample.dialect,
      .columns = columns_of(header, data, width),
      .has_header = header != nullptr,
      .offset = data.empty() ? std::numeric_limits<std::size_t>::max() : data.front().offset,
      .line = data.empty() ? 0 : data.front().line};
  if (header != nullptr) check_names(path, *header, table.columns);
  refuse_lone_decimals(path, table, data);
  table.dialect.decimal_mark = decimal_mark_of(path, table, data);
  return table;
}

}  // namespace otdist::io::csv
