#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/table.hpp"
#include "io/values.hpp"

namespace otdist::io::csv {

/// Where the cells of one column go: that of row k to `out[k * stride]`.
struct Slot {
  Destination out;
  std::size_t stride = 0;  ///< 0 for a column that is not wanted.
};

/// Turns records into values. One serves any number of threads.
class RowParser {
 public:
  /// `slots` has one entry per column of `table`.
  RowParser(const std::string& path, const Table& table, std::vector<Slot> slots)
      : path_(path), table_(table), slots_(std::move(slots)) {}

  /// Reads the next of `records` as row `row` of the slots, or refuses it.
  void parse(Records& records, std::size_t row) const;

 private:
  template <class Take>
  void split(std::string_view line, std::size_t row, std::size_t& column, const Take& take) const;
  /// Where the cell goes if it is wanted as a number, else null.
  [[nodiscard]] double* number_at(std::size_t column, std::size_t row) const;
  [[nodiscard]] bool store(std::size_t column, std::size_t row, std::string_view cell) const;
  [[nodiscard]] bool store_other(std::size_t column, std::size_t row, std::string_view cell) const;
  [[noreturn]] void refuse_cell(std::size_t line, std::size_t column, std::string_view cell) const;

  const std::string& path_;
  const Table& table_;
  std::vector<Slot> slots_;
};

}  // namespace otdist::io::csv
