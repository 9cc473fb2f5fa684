#include "io/csv/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/file.hpp"
#include "io/text.hpp"

namespace otdist::io::csv {
namespace {

constexpr std::size_t kSampleRows = 1000;
constexpr std::size_t kSampleBytes = std::size_t{1} << 16;
/// The sample grows beyond its bytes to hold this many lines.
constexpr std::ptrdiff_t kLeastLines = 40;

/// Whole lines from the start of the file.
std::string head_of(Bytes& bytes, Dialect& dialect) {
  for (std::size_t size = kSampleBytes;; size *= 4) {
    std::string text = bytes.text(0, size);
    // With carriage returns for line ends, line feeds may still lie within cells.
    const bool by_return = std::ranges::count(text, '\r') > 2 * std::ranges::count(text, '\n') &&
                           text.find("\r\n") == std::string::npos;
    dialect.line_end = by_return ? '\r' : '\n';
    if (text.size() < size) return text;
    const std::ptrdiff_t lines = std::ranges::count(text, dialect.line_end);
    if (lines < kLeastLines && size < kMaxTextBytes) continue;
    if (lines == 0) refuse(bytes.path(), "line 1 is longer than 64 MiB; save such rows as HDF5");
    return text.erase(text.rfind(dialect.line_end) + 1);
  }
}

std::vector<Row> rows_of(std::string_view text, Dialect dialect, std::size_t most = kSampleRows) {
  const std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  Records records(text.substr(start), dialect, 1);
  std::vector<Row> rows;
  while (rows.size() < most) {
    Row row;
    const auto status =
        records.next([&](std::string_view cell) { row.cells.emplace_back(trimmed(cell)); });
    if (status == Records::Status::end) break;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    // numpy.savetxt starts its header as a comment.
    if (dialect.separator == ' ' && row.cell(0) == "#") row.cells.erase(row.cells.begin());
    row.written = records.written();
    row.offset = start + records.offset();
    row.line = records.line();
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The right separator leaves the most numbers in rows of one width. Commas find numbers among
/// decimal commas too, so they lose where another separator splits nearly every row.
std::pair<bool, std::ptrdiff_t> merit_of(const Sample& sample) {
  const std::size_t width = usual_width(sample.rows);
  std::ptrdiff_t numbers = 0;
  for (const Row& row : sample.rows) {
    if (row.cells.size() == width) numbers += std::ranges::count_if(row.cells, is_number);
  }
  const bool splits = width > 1 && 2 * numbers >= std::ssize(sample.rows);
  return {splits && sample.dialect.separator != ',', 2 * numbers + (width > 1 ? 1 : 0)};
}

/// As numpy.savetxt and R's write.table have it. Spaces also lie within names, such as "class 1",
/// and amounts, such as "1 250", so they must leave mostly numbers that are not all thousands.
bool is_split_by_spaces(const std::vector<Row>& rows) {
  const auto may_be_thousands = [](const std::string& cell) {
    return cell.substr(0, cell.find('.')).size() == 3 && cell.front() >= '0';
  };
  const std::size_t width = usual_width(rows);
  return width > 1 && std::ranges::any_of(rows, [&](const Row& row) {
           return row.cells.size() == width && std::ranges::count(row.cells, "") == 0 &&
                  2 * std::ranges::count_if(row.cells, is_number) > std::ssize(row.cells) &&
                  !std::all_of(row.cells.begin() + 1, row.cells.end(), may_be_thousands);
         });
}

}  // namespace

bool is_number(std::string_view cell) { return parse_number(cell) || parse_number(cell, ','); }

bool holds_numbers(std::span<const Row> rows, std::size_t column) {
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

bool repeats_itself(std::span<const Row> rows, std::size_t column) {
  std::map<std::string_view, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.cell(column)];
  const auto lone = std::ranges::count_if(counts, [](auto& entry) { return entry.second == 1; });
  return 50 * lone < std::ssize(rows);
}

std::size_t usual_width(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 0;
  for (const Row& row : rows) {
    const std::size_t count = ++counts[row.cells.size()];
    if (count >= counts[usual]) usual = row.cells.size();
  }
  return usual;
}

Sample take_sample(Bytes& bytes) {
  Sample best;
  const std::string text = head_of(bytes, best.dialect);
  best.rows = rows_of(text, best.dialect);
  for (const char separator : {';', '\t'}) {
    if (text.find(separator) == std::string::npos) continue;
    Sample other{{separator, best.dialect.line_end}};
    other.rows = rows_of(text, other.dialect);
    if (merit_of(other) > merit_of(best)) best = std::move(other);
  }
  if (usual_width(best.rows) <= 1) {
    Sample other{{' ', best.dialect.line_end}};
    other.rows = rows_of(text, other.dialect);
    if (is_split_by_spaces(other.rows)) best = std::move(other);
  }
  for (const Row& row : best.rows) {
    const auto bad = std::ranges::find_if_not(row.cells, is_utf8);
    if (bad == row.cells.end()) continue;
    refuse(bytes.path(), fmt::format("line {}: {} is not UTF-8 text; save the file as UTF-8",
                                     row.line, shown(*bad)));
  }
  return best;
}

std::vector<Row> read_small_table(Bytes& bytes) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  const Dialect dialect = take_sample(bytes).dialect;
  const std::string text = bytes.text(0, kMostBytes);
  if (text.size() == kMostBytes) refuse(bytes.path(), "is larger than 4 MiB; check the path");
  return rows_of(text, dialect, text.size());
}

}  // namespace otdist::io::csv
