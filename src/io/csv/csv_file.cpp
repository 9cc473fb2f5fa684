#include "io/csv/csv_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "io/csv/row_parser.hpp"
#include "io/csv/table.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

using csv::Column;
using csv::Records;

constexpr std::size_t kBlockBytes = std::size_t{1} << 18;

/// The start of a run of whole records, which one thread parses. A last one marks the end.
struct Block {
  std::size_t offset = 0;
  std::size_t line = 0;
  std::size_t row = 0;
};

std::vector<Block> find_blocks(Bytes& bytes, const csv::Table& table) {
  std::vector<Block> blocks{{table.offset, table.line, 0}};
  std::string text;
  for (bool at_end = table.offset > bytes.size_bound(); !at_end;) {
    Block next = blocks.back();
    if (text.size() > kMaxTextBytes) {
      refuse(bytes.path(), fmt::format("line {}: the row is longer than 64 MiB; close its quotes, "
                                       "or save such rows as HDF5",
                                       next.line));
    }
    const std::size_t kept = text.size();
    text.resize(kept + std::max(kBlockBytes, kept));
    const auto room = std::as_writable_bytes(std::span(text).subspan(kept));
    const std::size_t count = bytes.read_some(next.offset + kept, room);
    at_end = count < room.size();
    text.resize(kept + count);
    const std::size_t whole = at_end ? text.size() : text.rfind(table.dialect.line_end) + 1;
    Records records(std::string_view(text).substr(0, whole), table.dialect, next.line);
    Records::Status status = records.skip();
    for (; status == Records::Status::record; status = records.skip()) ++next.row;
    if (at_end || status != Records::Status::open_quote) {
      csv::check_status(status, bytes.path(), records.line());
    }
    if (records.offset() == 0) continue;
    blocks.push_back({next.offset + records.offset(), records.line(), next.row});
    text.erase(0, records.offset());
  }
  return blocks;
}

class CsvFile final : public File {
 public:
  CsvFile(std::unique_ptr<Bytes> bytes, const Bookmarks& marks)
      : File(bytes->path()), bytes_(std::move(bytes)), table_(csv::find_table(*bytes_)) {
    for (std::size_t at = 0; at < marks.size(); at += 3) {
      blocks_.push_back({marks[at], marks[at + 1], marks[at + 2]});
    }
    if (blocks_.empty()) blocks_ = find_blocks(*bytes_, table_);
    for (std::size_t position = 0; position < table_.columns.size(); ++position) {
      const Column& column = table_.columns[position];
      if (column.use == Column::Use::index || column.use == Column::Use::spacer) continue;
      const bool text = column.use == Column::Use::text;
      add({.key = column.name,
           .shape = {blocks_.back().row},
           .type = {text ? ValueType::Kind::text : ValueType::Kind::real},
           .is_column = true,
           .untyped = true,
           .ungrouped = true});
      positions_.push_back(position);
    }
  }

  void read(const Array& array, Range rows, Destination out) override {
    read_all(std::array{Request{{&array}, out}}, rows);
  }

  void read_all(std::span<const Request> requests, Range rows) override {
    if (rows.size() == 0 || requests.empty()) return;
    const csv::RowParser parser(path(), table_, slots_for(requests));
    const std::size_t first = block_of(rows.begin);
    const std::size_t count = block_of(rows.end - 1) + 1 - first;
    const auto parse_block = [&](std::size_t task) {
      const std::size_t block = first + task;
      const std::string text = text_of(block);
      Records records(text, table_.dialect, blocks_[block].line);
      const std::size_t end = std::min(rows.end, blocks_[block + 1].row);
      for (std::size_t row = blocks_[block].row; row < end; ++row) {
        if (row < rows.begin) {
          records.skip();
        } else {
          parser.parse(records, row - rows.begin);
        }
      }
    };
    try {
      bytes_->for_each(count, [&](std::size_t task, std::size_t) { parse_block(task); });
    } catch (const InputError&) {
      // Threads meet faults in any order, and the user should hear of the first.
      for (std::size_t task = 0; task < count; ++task) parse_block(task);
      throw;
    }
  }

  [[nodiscard]] std::string place(std::size_t row) override {
    const std::size_t block = block_of(row);
    const std::string text = text_of(block);
    Records records(text, table_.dialect, blocks_[block].line);
    for (std::size_t passed = blocks_[block].row; passed <= row; ++passed) records.skip();
    return fmt::format("line {}", records.line());
  }

  [[nodiscard]] bool keys_are_names() const override { return table_.has_header; }

  [[nodiscard]] Bookmarks bookmarks() const override {
    Bookmarks marks;
    for (const Block& block : blocks_)
      marks.insert(marks.end(), {block.offset, block.line, block.row});
    return marks;
  }

 private:
  [[nodiscard]] std::vector<csv::Slot> slots_for(std::span<const Request> requests) const {
    std::vector<csv::Slot> slots(table_.columns.size());
    for (const Request& request : requests) {
      for (std::size_t k = 0; k < request.arrays.size(); ++k) {
        csv::Slot& slot = slots[positions_[index_of(*request.arrays[k])]];
        if (slot.stride != 0) {
          refuse(path(), fmt::format("column {} is named twice in the options; name it once",
                                     shown(request.arrays[k]->key)));
        }
        slot = {advanced(request.out, k), request.arrays.size()};
      }
    }
    return slots;
  }

  [[nodiscard]] std::size_t block_of(std::size_t row) const {
    const auto after = std::ranges::upper_bound(blocks_, row, {}, &Block::row);
    return static_cast<std::size_t>(after - blocks_.begin()) - 1;
  }

  std::string text_of(std::size_t block) {
    const std::size_t offset = blocks_[block].offset;
    const std::size_t size = blocks_.at(block + 1).offset - offset;
    if (bytes_->random_access()) return bytes_->text(offset, size);
    // The next rows mostly start in the same block, and a stream cannot step back to it.
    if (last_block_ != block) last_text_ = bytes_->text(offset, size);
    last_block_ = block;
    return last_text_;
  }

  std::unique_ptr<Bytes> bytes_;
  csv::Table table_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> positions_;  ///< Of each of `arrays()` among the table's columns.
  std::optional<std::size_t> last_block_;
  std::string last_text_;
};

}  // namespace

std::unique_ptr<File> open_csv(std::unique_ptr<Bytes> bytes, const Bookmarks& bookmarks) {
  return std::make_unique<CsvFile>(std::move(bytes), bookmarks);
}

}  // namespace otdist::io
