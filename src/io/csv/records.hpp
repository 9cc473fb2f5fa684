#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace otdist::io::csv {

struct Dialect {
  char separator = ',';
  char line_end = '\n';
  char decimal_mark = '.';
};

/// Walks through the records of some text, passing over empty rows. libcsv finds the cells; it is
/// fed a line at a time, so that each record's line and end are known.
class Records {
 public:
  enum class Status : std::uint8_t {
    record,
    end,
    open_quote,    ///< The text ends within quotes.
    stray_return,  ///< A lone carriage return splits the line.
  };

  /// `text` starts at a record, on line `line`. A last line without an end counts as whole.
  Records(std::string_view text, Dialect dialect, std::size_t line);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records();

  /// Calls `use(text)`, which must not throw, for each cell of the next record.
  template <class Use>
  Status next(Use use) {
    using Bound = Sink<Use>;
    Bound sink{{}, use};
    return parse(sink, [](void* cell, std::size_t size, void* state) {
      auto& to = static_cast<Bound&>(*static_cast<Progress*>(state));
      if (to.records == 0) to.use(std::string_view(static_cast<const char*>(cell), size));
    });
  }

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
    return text_.substr(record_offset_, offset_ - record_offset_);
  }

 private:
  struct Progress {
    int records = 0;
  };
  template <class Use>
  struct Sink : Progress {
    Use& use;
  };

  [[nodiscard]] std::string_view peek_line() const;
  void pass(std::string_view line);
  /// Returns the record's first line, which is empty at the end.
  std::string_view find_record();
  Status parse(Progress& progress, void (*on_cell)(void*, std::size_t, void*));

  std::string_view text_;
  Dialect dialect_;
  csv_parser parser_{};
  std::size_t offset_ = 0;
  std::size_t line_;
  std::size_t record_offset_ = 0;
  std::size_t record_line_ = 0;
};

/// Refuses the file unless `status` is a record or the end.
void check_status(Records::Status status, const std::string& path, std::size_t line);

}  // namespace otdist::io::csv
