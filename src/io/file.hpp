#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/axes.hpp"
#include "core/function_ref.hpp"
#include "io/values.hpp"
#include "otdist/dataset.hpp"

namespace otdist::io {

inline constexpr std::size_t kMaxRows = 100'000'000'000;
inline constexpr std::size_t kMaxWidth = 100'000'000;
/// Of a text value, or of a record in a text file.
inline constexpr std::size_t kMaxTextBytes = std::size_t{64} << 20;

/// Throws an `InputError` about the file at `path`.
[[noreturn]] void refuse(const std::string& path, std::string_view problem);

/// An array in a file, or a column of a table. Its first axis counts the rows.
struct Array {
  std::string key;
  std::vector<std::size_t> shape;
  ValueType type;
  bool is_column = false;
  /// Text that stands for numbers if all of it does.
  bool untyped = false;
  /// An index or other metadata: used only when asked for by name.
  bool auxiliary = false;
  /// Why it cannot be read, with the remedy. It is refused only when chosen.
  std::string problem;
  /// A slash in the key is part of its name, and does not end a group's.
  bool ungrouped = false;

  /// The key without its groups.
  [[nodiscard]] std::string_view name() const {
    return std::string_view(key).substr(ungrouped ? 0 : key.rfind('/') + 1);
  }
  /// The rest of the key, with its closing slash.
  [[nodiscard]] std::string group() const { return key.substr(0, key.size() - name().size()); }
  [[nodiscard]] std::size_t rows() const { return shape.empty() ? 0 : shape.front(); }
  [[nodiscard]] std::span<const std::size_t> row_shape() const {
    return std::span(shape).subspan(shape.empty() ? 0 : 1);
  }
  [[nodiscard]] std::size_t width() const { return product_of(row_shape()); }
};

using Arrays = std::vector<const Array*>;

/// Arrays to be read side by side, as one row-major matrix.
struct Request {
  Arrays arrays;
  Destination out;
};

/// What a format learnt from going through a whole file, and saves the other ranks from doing.
using Bookmarks = std::vector<std::size_t>;

/// One open file of any format. It lists its arrays and reads their rows; what they mean is
/// decided in choice.hpp.
class File {
 public:
  explicit File(std::string path) : path_(std::move(path)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
  /// The array whose key is `key`, exactly or else ignoring case and outer spaces; or null.
  [[nodiscard]] const Array* find(const std::string& key) const;

  /// Refuses `array` if it is unreadable, past the limits or not all there.
  void check(const Array& array) const;
  /// The format's own part of that.
  virtual void check_stored(const Array& /*array*/) const {}

  /// Reads `rows` of a checked array.
  virtual void read(const Array& array, Range rows, Destination out) = 0;
  /// The same for several at once, which a format that stores them row by row does in one pass.
  virtual void read_all(std::span<const Request> requests, Range rows);

  /// All of `array` without a copy, if it is already in memory in that form.
  [[nodiscard]] virtual std::optional<Features> lend(const Array& /*array*/) const { return {}; }

  /// Where a user finds `row`.
  [[nodiscard]] virtual std::string place(std::size_t row);
  /// False for a table without a header, whose keys are positions.
  [[nodiscard]] virtual bool keys_are_names() const { return true; }
  /// The names of the values in a row of `array`, if the file has them.
  [[nodiscard]] virtual std::vector<std::string> column_names(const Array& /*array*/) { return {}; }
  /// The embedding model that the file names for `array`, if any.
  [[nodiscard]] virtual std::string model(const Array& /*array*/) const { return {}; }
  [[nodiscard]] virtual Bookmarks bookmarks() const { return {}; }
  /// The other files that hold values of the arrays checked so far.
  [[nodiscard]] virtual std::vector<std::string> linked_files() const { return {}; }

 protected:
  void add(Array array);
  [[nodiscard]] std::size_t index_of(const Array& array) const {
    return static_cast<std::size_t>(&array - arrays_.data());
  }

 private:
  std::string path_;
  std::vector<Array> arrays_;
  std::unordered_map<std::string, std::size_t> by_key_;
  std::unordered_map<std::string, std::size_t> by_folded_key_;
};

/// Calls `body(part)` on the parts of `whole` in order, each of `step` items but the last.
void in_steps(Range whole, std::size_t step, FunctionRef<void(Range)> body);

/// `rows` of `array` in a vector of their own.
template <class T>
std::vector<T> read_values(File& file, const Array& array, Range rows) {
  std::vector<T> values(rows.size() * array.width());
  if (!values.empty()) file.read(array, rows, values.data());
  return values;
}

}  // namespace otdist::io
