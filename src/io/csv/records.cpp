#include "io/csv/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>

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

Records::Records(std::string_view text, Dialect dialect, std::size_t line)
    : text_(text), dialect_(dialect), line_(line) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(dialect.separator));
  // Its buffer grows by this much at a time.
  csv_set_blk_size(&parser_, std::size_t{1} << 16);
}

Records::~Records() { csv_free(&parser_); }

std::string_view Records::peek_line() const {
  const std::size_t end = text_.find(dialect_.line_end, offset_);
  return text_.substr(offset_, end == std::string_view::npos ? end : end + 1 - offset_);
}

void Records::pass(std::string_view line) {
  offset_ += line.size();
  ++line_;
}

std::string_view Records::find_record() {
  std::string_view line = peek_line();
  for (; !line.empty() && is_blank(line, dialect_.separator); line = peek_line()) pass(line);
  record_offset_ = offset_;
  record_line_ = line_;
  return line;
}

Records::Status Records::parse(Progress& progress, void (*on_cell)(void*, std::size_t, void*)) {
  const auto feed = [&](std::string_view bytes) {
    const auto on_record = [](int, void* state) { ++static_cast<Progress*>(state)->records; };
    if (csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_record, &progress) <
        bytes.size()) {
      throw std::bad_alloc();
    }
  };
  std::string_view line = find_record();
  if (line.empty()) return Status::end;
  for (; !line.empty(); line = peek_line()) {
    pass(line);
    feed(line);
    if (line.back() != dialect_.line_end) feed("\n");
    if (progress.records > 0) return progress.records == 1 ? Status::record : Status::stray_return;
  }
  return Status::open_quote;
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
  if (line.find('"') != std::string_view::npos) {
    Progress progress;
    return parse(progress, nullptr);
  }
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
