#include "io/clues.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/text.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kSampleRows = 1000;
/// Fewer rows may all differ, or count up, by chance.
constexpr std::size_t kTellingRows = 20;

std::vector<std::string> sample_of(File& file, const Array& array) {
  file.check(array);
  return read_values<std::string>(file, array, {0, std::min(array.rows(), kSampleRows)});
}

}  // namespace

bool nearly_all_differ(File& file, const Array& array) {
  if (!array.problem.empty() || array.rows() < kTellingRows) return false;
  std::vector<std::string> values = sample_of(file, array);
  std::ranges::sort(values);
  const auto repeats = std::ranges::unique(values).size();
  return 10 * repeats < values.size();
}

bool looks_like_amounts(File& file, const Array& column) {
  const std::vector<std::string> values = sample_of(file, column);
  const auto amounts = std::ranges::count_if(values, [](const std::string& value) {
    const std::size_t digit = value.find_first_of("0123456789");
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    return digit != std::string::npos && std::ranges::none_of(value.substr(0, digit), is_letter);
  });
  return 2 * amounts > std::ssize(values);
}

bool holds_truths(File& file, const Array& column) {
  return column.untyped &&
         std::ranges::all_of(sample_of(file, column), [](const std::string& value) {
           return value.empty() || parse_truth(value);
         });
}

void refuse_statistics(const File& file, const Array& features) {
  if (folded(features.name()) != "sigma" || features.rows() != features.width()) return;
  refuse(file.path(), shown(features.key) +
                          " is a covariance, not rows of data; give the features "
                          "that it was computed from");
}

void refuse_row_counters(File& file, const Arrays& columns) {
  const std::size_t rows = columns.front()->rows();
  if (columns.size() < 2 || rows < kTellingRows) return;
  const auto counts = [](const double* values, std::size_t count, std::size_t stride) {
    for (std::size_t row = 1; row < count; ++row) {
      if (values[row * stride] != values[(row - 1) * stride] + 1) return false;
    }
    return true;
  };
  std::vector<double> head(kTellingRows * columns.size());
  for (const Array* column : columns) file.check(*column);
  file.read_all(std::array{Request{columns, head.data()}}, {0, kTellingRows});
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!counts(&head[k], kTellingRows, columns.size())) continue;
    const auto values = read_values<double>(file, *columns[k], {0, std::min(rows, kSampleRows)});
    if (!counts(values.data(), values.size(), 1)) continue;
    refuse(file.path(), fmt::format("column {} only counts the rows; drop it with "
                                    "--ignore-columns, or name the features with --features",
                                    shown(columns[k]->key)));
  }
}

void refuse_totals(File& file, const Array& column) {
  if (column.rows() < 2) return;
  const std::size_t last = column.rows() - 1;
  const std::vector<std::string> earlier = sample_of(file, column);
  const std::string text = read_values<std::string>(file, column, {last, last + 1}).front();
  const std::string word = folded(text);
  if (word != "total" && word != "totals" && word != "grand total" && word != "sum") return;
  if (std::ranges::count(earlier, text) > (last < earlier.size() ? 1 : 0)) return;
  refuse(file.path(),
         fmt::format("{}: {} marks a row of totals; remove it", file.place(last), shown(text)));
}

void refuse_text(File& file, const Array& column) {
  const std::vector<std::string> values = sample_of(file, column);
  const auto word = std::ranges::find_if(values, [](const std::string& value) {
    return !parse_number(value) && !parse_number(value, ',');
  });
  const auto row = static_cast<std::size_t>(word == values.end() ? 0 : word - values.begin());
  refuse(file.path(),
         fmt::format("{}: column {} holds {}, which is not a number; write plain numbers, drop "
                     "the column with --ignore-columns, or name it with --labels",
                     file.place(row), shown(column.key), shown(values.empty() ? "" : values[row])));
}

}  // namespace otdist::io
