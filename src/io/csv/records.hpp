#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/function_ref.hpp"

namespace otdist::io::csv {

struct Dialect {
  char separator = ',';
  char line_end = '\n';
  char decimal_mark = '.';
};

/// Walks through the records of some text, passing over empty rows. Cells are quoted as in RFC
/// 4180, but spaces around them are dropped, and a quote that ends nothing is an ordinary
/// character.
class Records {
 public:
  enum class Status : std::uint8_t {
    record,
    end,
    open_quote,    ///< The text ends within quotes.
    stray_return,  ///< A lone carriage return splits the line.
  };

  /// `text` starts at a record, on line `line`. A last line without an end counts as whole.
  Records(std::string_view text, Dialect dialect, std::size_t line)
      : text_(text), dialect_(dialect), line_(line) {}

  /// Calls `use(text)` for each cell of the next record.
  Status next(FunctionRef<void(std::string_view)> use);

  /// Takes the next record if it is one line without quotes, and returns that line less its end.
  /// Otherwise takes nothing and returns nothing.
  std::string_view next_if_plain();

  /// Passes the next record without looking at its cells.
  Status skip();

  /// Where the record last asked for starts.
  [[nodiscard]] std::size_t offset() const { return record_offset_; }
  [[nodiscard]] std::size_t line() const { return record_line_; }
  /// The record being taken or last taken, as it is written.
  [[nodiscard]] std::string_view written() const {
    const std::size_t end = offset_ + (within_line_ ? peek_line().size() : 0);
    return text_.substr(record_offset_, end - record_offset_);
  }

 private:
  [[nodiscard]] std::string_view peek_line() const;
  void pass(std::string_view line);
  /// Returns the record's first line, which is empty at the end.
  std::string_view find_record();
  /// Moves `offset_` to the end of the cell that starts there. Nothing if its quote is left open.
  std::optional<std::string_view> take_cell();
  [[nodiscard]] bool ends_cell(std::size_t at) const;
  [[nodiscard]] std::size_t past_spaces(std::size_t at) const;

  std::string_view text_;
  Dialect dialect_;
  std::string unquoted_;
  std::size_t offset_ = 0;
  bool within_line_ = false;
  std::size_t line_;
  std::size_t record_offset_ = 0;
  std::size_t record_line_ = 0;
};

/// Refuses the file unless `status` is a record or the end.
void check_status(Records::Status status, const std::string& path, std::size_t line);

}  // namespace otdist::io::csv
