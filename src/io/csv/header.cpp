#include "io/csv/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "io/file.hpp"
#include "io/role.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

using Rows = std::span<const Row>;

/// A row this long that is in order, such as wavelengths or years, is not chance.
constexpr std::size_t kOrderedByDesign = 8;
constexpr std::size_t kCountingByDesign = 5;
/// A cell may differ from fewer rows than this by chance.
constexpr std::size_t kTellingRows = 10;

bool is_integer(std::string_view cell) { return parse_integer(cell).has_value(); }

bool is_role_name(std::string_view cell) {
  return has_usual_name(Role::labels, cell) || has_usual_name(Role::weights, cell);
}

bool rises(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

bool is_ordered(const std::vector<double>& values) {
  return rises(values) || std::ranges::adjacent_find(values, std::less_equal()) == values.end();
}

bool counts_up(const std::vector<double>& values) {
  const auto leaps = [](double value, double next) { return next != value + 1; };
  return std::ranges::adjacent_find(values, leaps) == values.end();
}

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
      const bool named =
          numeric_.size() > 1 || is_role_name(rows_.front().cell(0)) || is_lone_text(0, 0);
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

  /// A text that comes once, above others that recur.
  [[nodiscard]] bool is_lone_text(std::size_t index, std::size_t column) const {
    const Rows below = rows_.subspan(index + 1);
    const auto same = [&](const Row& row) { return row.cell(column) == rows_[index].cell(column); };
    return below.size() >= kTellingRows && std::ranges::none_of(below, same) &&
           repeats_itself(below, column);
  }

  /// The only whole number in its column.
  [[nodiscard]] bool is_lone_integer(std::size_t index, std::size_t column) const {
    const Rows below = rows_.subspan(index + 1);
    return below.size() >= kTellingRows && is_integer(rows_[index].cell(column)) &&
           std::ranges::none_of(below,
                                [&](const Row& row) { return is_integer(row.cell(column)); });
  }

  /// Columns are named by years or wavelengths, and by pandas 0, 1, 2 where it was given no names.
  [[nodiscard]] bool numbers_are_names(std::size_t index) const {
    const Row& row = rows_[index];
    const Rows below = rows_.subspan(index + 1);
    const std::vector<double> numbers = numbers_in(row);
    if (below.empty() || numbers.empty() || !is_ordered(numbers)) return false;
    const auto in_order = [&](const Row& other) { return is_ordered(numbers_in(other)); };
    const bool unlike_rest = 10 * std::ranges::count_if(below, in_order) < std::ssize(below);
    if (numbers.size() >= kOrderedByDesign && unlike_rest) return true;
    if (std::ranges::count_if(row.cells, is_integer) < std::ssize(numbers)) return false;
    return integers_are_names(index, numbers, unlike_rest);
  }

  /// For a row of whole `numbers` in order. It is `unlike_rest` if hardly any other is in order.
  [[nodiscard]] bool integers_are_names(std::size_t index, const std::vector<double>& numbers,
                                        bool unlike_rest) const {
    const Row& row = rows_[index];
    bool lone_integer = false;
    bool lone_text = false;
    for (std::size_t column = 0; column < numeric_.size(); ++column) {
      lone_integer = lone_integer || (numeric_[column] && is_lone_integer(index, column));
      lone_text = lone_text || (!numeric_[column] && is_lone_text(index, column));
    }
    const bool from_zero = numbers.front() == 0 && counts_up(numbers) && numeric_.size() > 1;
    const auto has_integer = [](const Row& other) {
      return std::ranges::any_of(other.cells, is_integer);
    };
    if (from_zero && std::ranges::none_of(rows_.subspan(index + 1), has_integer)) return true;
    const bool counts = from_zero || (numbers.size() > 2 && counts_up(numbers));
    const bool by_design = numbers.size() >= kCountingByDesign && unlike_rest;
    if (counts && (lone_integer || by_design || row.cell(0).empty())) return true;
    const bool stands_out =
        numbers.size() > 1 ? lone_integer || lone_text : lone_integer && numbers.front() == 0;
    if (!from_zero && !stands_out) return false;
    refuse(path_, fmt::format("line {} may be a header of numbers or the first row of data; put a "
                              "header of words on the file",
                              row.line));
  }

  const std::string& path_;
  Rows rows_;
  std::vector<bool> numeric_;
};

}  // namespace

Top find_top(const std::string& path, const Sample& sample) {
  const HeaderFinder finder(path, sample);
  const std::optional<std::size_t> header = finder.header();
  return {header, header ? *header + 1 : finder.titles()};
}

}  // namespace otdist::io::csv
