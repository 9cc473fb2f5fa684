#include "io/csv/records.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/file.hpp"

namespace otdist::io::csv {
namespace {

bool is_blank(std::string_view line, char separator) {
  const auto is_filler = [&](char c) {
    return c == separator || c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '"';
  };
  return std::ranges::all_of(line, is_filler) && std::ranges::count(line, '"') % 2 == 0;
}

}  // namespace

std::string_view Records::peek_line() const {
  const std::size_t end = text_.find(dialect_.line_end, offset_);
  return text_.substr(offset_, end == std::string_view::npos ? end : end + 1 - offset_);
}

void Records::pass(std::string_view line) {
  offset_ += line.size();
  ++line_;
  within_line_ = false;
}

std::string_view Records::find_record() {
  std::string_view line = peek_line();
  for (; !line.empty() && is_blank(line, dialect_.separator); line = peek_line()) pass(line);
  record_offset_ = offset_;
  record_line_ = line_;
  return line;
}

bool Records::ends_cell(std::size_t at) const {
  return at == text_.size() || text_[at] == dialect_.separator || text_[at] == '\r' ||
         text_[at] == '\n';
}

std::size_t Records::past_spaces(std::size_t at) const {
  while (!ends_cell(at) && (text_[at] == ' ' || text_[at] == '\t')) ++at;
  return at;
}

std::optional<std::string_view> Records::take_cell() {
  const std::size_t start = offset_ = past_spaces(offset_);
  if (!text_.substr(start).starts_with('"')) {
    while (!ends_cell(offset_)) ++offset_;
    const std::string_view cell = text_.substr(start, offset_ - start);
    return cell.substr(0, cell.find_last_not_of(" \t") + 1);
  }
  unquoted_.clear();
  for (std::size_t from = start + 1;;) {
    const std::size_t quote = text_.find('"', from);
    if (quote == std::string_view::npos) return std::nullopt;
    unquoted_ += text_.substr(from, quote - from);
    offset_ = past_spaces(quote + 1);
    if (ends_cell(offset_)) break;
    unquoted_ += '"';
    from = quote + (text_[quote + 1] == '"' ? 2 : 1);
  }
  line_ += static_cast<std::size_t>(std::ranges::count(unquoted_, dialect_.line_end));
  return unquoted_;
}

Records::Status Records::next(FunctionRef<void(std::string_view)> use) {
  if (find_record().empty()) return Status::end;
  within_line_ = true;
  for (;; ++offset_) {
    const std::optional<std::string_view> cell = take_cell();
    if (!cell) {
      offset_ = text_.size();
      return Status::open_quote;
    }
    use(*cell);
    if (!text_.substr(offset_).starts_with(dialect_.separator)) break;
  }
  const std::string_view rest = peek_line();
  pass(rest);
  return is_blank(rest, dialect_.separator) ? Status::record : Status::stray_return;
}

std::string_view Records::next_if_plain() {
  const std::string_view line = find_record();
  const std::string_view content = line.substr(0, line.find_last_not_of("\r\n") + 1);
  for (const char special : {'"', '\r', '\n'}) {
    if (content.find(special) != std::string_view::npos) return {};
  }
  if (!content.empty()) pass(line);
  return content;
}

Records::Status Records::skip() {
  const std::string_view line = find_record();
  if (line.empty()) return Status::end;
  if (line.find('"') != std::string_view::npos) return next([](std::string_view /*cell*/) {});
  pass(line);
  return Status::record;
}

void check_status(Records::Status status, const std::string& path, std::size_t line) {
  if (status == Records::Status::open_quote) {
    refuse(path, fmt::format("line {}: a quote is never closed; close or remove it", line));
  }
  if (status == Records::Status::stray_return) {
    refuse(path,
           fmt::format("line {}: line ends of different kinds are mixed; use one kind", line));
  }
}

}  // namespace otdist::io::csv
