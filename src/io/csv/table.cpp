#include "io/csv/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <span>

#include "io/choice.hpp"
#include "io/csv/sample.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

using Rows = std::span<const Row>;

/// A row this long that rises from cell to cell, such as wavelengths or years, is not chance.
constexpr std::size_t kRisingByDesign = 8;

/// By majority, so that a slip in one cell is reported and does not turn a column into text.
bool holds_numbers(Rows rows, std::size_t column) {
  std::ptrdiff_t lead = 0;
  for (const Row& row : rows) {
    const std::string_view cell = row.cell(column);
    if (is_number(cell)) {
      ++lead;
    } else if (!means_missing(cell)) {
      --lead;
    }
  }
  return lead >= 0;
}

bool is_role_name(std::string_view cell) {
  return has_usual_name(Role::labels, cell) || has_usual_name(Role::weights, cell);
}

bool rises(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

/// Tells titles, the header and data apart.
class HeaderFinder {
 public:
  HeaderFinder(const std::string& path, const Sample& sample) : path_(path), rows_(sample.rows) {
    // The later half, so that titles have no say.
    const Rows body = rows_.subspan(rows_.size() / 2);
    numeric_.resize(usual_width(sample.rows));
    for (std::size_t column = 0; column < numeric_.size(); ++column) {
      numeric_[column] = holds_numbers(body, column) && has_any(body, column);
    }
  }

  /// The header is the first full row of names in the last paragraph above the data.
  [[nodiscard]] std::optional<std::size_t> header() const {
    if (std::ranges::count(numeric_, true) == 0) {
      const bool named = numeric_.size() > 1 || is_role_name(rows_.front().cell(0));
      return named ? std::optional<std::size_t>(0) : std::nullopt;
    }
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const Row& row = rows_[index];
      if (!is_full(row)) continue;
      if (!names_columns(row)) {
        if (!found && numbers_are_names(index)) return index;
        break;
      }
      if (!found || row.line > rows_[index - 1].line + 1 ||
          row.cells.size() > rows_[*found].cells.size()) {
        found = index;
      }
    }
    return found;
  }

  /// Without a header: how many rows at the top are lone texts.
  [[nodiscard]] std::size_t titles() const {
    const auto is_title = [&](const Row& row) {
      const bool comment = row.cell(0).starts_with('#');
      return comment || (numeric_.size() > 2 && row.cells.size() == 1 && !is_number(row.cell(0)));
    };
    return static_cast<std::size_t>(std::ranges::find_if_not(rows_, is_title) - rows_.begin());
  }

 private:
  static bool has_any(Rows rows, std::size_t column) {
    return std::ranges::any_of(rows, [&](const Row& row) { return !row.cell(column).empty(); });
  }

  [[nodiscard]] bool is_full(const Row& row) const {
    const auto filled = std::ranges::count_if(row.cells, [](auto& cell) { return !cell.empty(); });
    return row.cells.size() + 1 >= numeric_.size() &&
           2 * filled >= std::ranges::count(numeric_, true);
  }

  [[nodiscard]] std::vector<double> numbers_in(const Row& row) const {
    std::vector<double> numbers;
    for (std::size_t column = 0; column < numeric_.size(); ++column) {
      const auto number = parse_number(row.cell(column));
      if (numeric_[column] && number) numbers.push_back(*number);
    }
    return numbers;
  }

  [[nodiscard]] bool names_columns(const Row& row) const {
    std::size_t words = 0;
    std::size_t numbers = 0;
    for (std::size_t column = 0; column < numeric_.size(); ++column) {
      const std::string_view cell = row.cell(column);
      if (is_role_name(cell) && !recurs(row, column)) return true;
      if (!numeric_[column] || means_missing(cell)) continue;
      ++(is_number(cell) ? numbers : words);
    }
    return words > 0 && (words >= numbers || (numbers >= 2 && rises(numbers_in(row))));
  }

  /// Whether a cell is one of its column's values.
  [[nodiscard]] bool recurs(const Row& row, std::size_t column) const {
    const auto same = [&](const Row& other) { return other.cell(column) == row.cell(column); };
    return !numeric_[column] && std::ranges::count_if(rows_, same) > 2;
  }

  /// pandas names columns 0, 1, 2 where it was given no names.
  [[nodiscard]] bool numbers_are_names(std::size_t index) const {
    const Row& row = rows_[index];
    const Rows below = rows_.subspan(index + 1);
    const std::vector<double> numbers = numbers_in(row);
    if (below.empty() || numbers.empty() || !rises(numbers)) return false;
    if (numbers.size() >= kRisingByDesign) return !rises(numbers_in(below.front()));
    std::size_t count = 0;
    for (const std::string& cell : row.cells) count += cell == std::to_string(count) ? 1 : 0;
    if (count < numbers.size() || numeric_.size() == 1) return false;
    const auto has_integer = [&](const Row& other) {
      return std::ranges::any_of(other.cells,
                                 [](auto& cell) { return parse_integer(cell).has_value(); });
    };
    if (row.cell(0).empty() || count >= 5 || std::ranges::none_of(below, has_integer)) return true;
    refuse(path_, fmt::format("line {} counts from 0 and may be a header or data; put a header of "
                              "words on the file",
                              row.line));
  }

  const std::string& path_;
  Rows rows_;
  std::vector<bool> numeric_;
};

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
    if (!holds_numbers(data, index)) column.use = Column::Use::text;
    if (unnamed && std::ranges::all_of(data, [&](auto& row) { return row.cell(index).empty(); })) {
      column.use = Column::Use::spacer;
    } else if (unnamed && header != nullptr && (first || !name.empty())) {
      column.use = Column::Use::index;
    }
    first = first && column.use == Column::Use::spacer;
  }
  return columns;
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
  const Sample sample = take_sample(bytes);
  if (sample.rows.empty()) refuse(path, "holds only empty rows; write it again");
  const HeaderFinder finder(path, sample);
  const std::optional<std::size_t> header_index = finder.header();
  const Row* header = header_index ? &sample.rows[*header_index] : nullptr;
  const Rows data = Rows(sample.rows).subspan(header_index ? *header_index + 1 : finder.titles());
  const std::size_t width = header != nullptr ? header->cells.size() : usual_width(sample.rows);
  Table table{
      .dialect = sample.dialect,
      .columns = columns_of(header, data, width),
      .has_header = header != nullptr,
      .offset = data.empty() ? std::numeric_limits<std::size_t>::max() : data.front().offset,
      .line = data.empty() ? 0 : data.front().line};
  if (header != nullptr) check_names(path, *header, table.columns);
  table.dialect.decimal_mark = decimal_mark_of(path, table, data);
  return table;
}

}  // namespace otdist::io::csv
