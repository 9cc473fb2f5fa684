#include <fmt/format.h>

#include "catalog/workflow_output.hpp"
#include "core/words.hpp"

namespace otdist::catalog {
namespace {

/// In quotes, and behind an apostrophe where a spreadsheet would otherwise compute it.
std::string text_cell(std::string_view text) {
  const bool formula =
      trimmed(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r\n") == 0;
  std::string cell = formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string number_cell(std::optional<double> value) {
  return value ? fmt::format("{}", *value) : "";
}

/// A table that is filled row by row. The first row gives the header.
class Table {
 public:
  void add(std::string_view column, std::string cell) {
    if (body_.empty()) header_.emplace_back(column);
    row_.push_back(std::move(cell));
  }

  void end_row() {
    body_ += fmt::format("{}\n", fmt::join(row_, ","));
    row_.clear();
  }

  [[nodiscard]] std::string text() const {
    return fmt::format("{}\n{}", fmt::join(header_, ","), body_);
  }

 private:
  std::vector<std::string> header_;
  std::vector<std::string> row_;
  std::string body_;
};

void add_spread(Table& table, const std::string& prefix,
                const std::optional<Study::Spread>& spread) {
  table.add(prefix + "mean", spread ? number_cell(spread->mean) : "");
  table.add(prefix + "deviation", spread ? number_cell(spread->deviation) : "");
}

}  // namespace

std::string csv_text(const Matrix& matrix) {
  Table table;
  for (std::size_t a = 0; a < matrix.names.size(); ++a) {
    table.add("dataset", text_cell(matrix.names[a]));
    for (std::size_t b = 0; b < matrix.names.size(); ++b) {
      table.add(text_cell(matrix.names[b]), number_cell(matrix.values[a][b]));
    }
    table.end_row();
  }
  return table.text();
}

std::string csv_text(const Ranking& ranking) {
  Table table;
  for (std::size_t k = 0; k < ranking.entries.size(); ++k) {
    const Ranking::Entry& entry = ranking.entries[k];
    const Result& result = entry.result;
    table.add("rank", std::to_string(k + 1));
    table.add("source", text_cell(entry.source));
    table.add(result.score ? "score" : "distance", number_cell(value_in(result)));
    table.add("low", number_cell(entry.interval[0]));
    table.add("high", number_cell(entry.interval[1]));
    table.add("tied", entry.tied ? "true" : "false");
    table.add("rows", std::to_string(result.datasets[0].rows));
    if (result.domain_difference)
      table.add("domain_difference", number_cell(result.domain_difference));
    if (result.task_difference) table.add("task_difference", number_cell(result.task_difference));
    if (ranking.common_size) table.add("at_common_size", number_cell(entry.at_common_size));
    if (ranking.fit) table.add("accuracy", number_cell(entry.accuracy));
    table.end_row();
  }
  return table.text();
}

std::string csv_text(const Study& study) {
  Table table;
  for (const Study::Size& size : study.sizes) {
    table.add("rows", std::to_string(size.rows));
    add_spread(table, "", size.between);
    add_spread(table, "noise_floor_a_", size.noise_floor[0]);
    add_spread(table, "noise_floor_b_", size.noise_floor[1]);
    table.add("classes_lost_a", number_cell(size.classes_lost[0]));
    table.add("classes_lost_b", number_cell(size.classes_lost[1]));
    table.end_row();
  }
  return table.text();
}

}  // namespace otdist::catalog
