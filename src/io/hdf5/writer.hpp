#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace otdist::io::hdf5 {

class Handle;

/// A new HDF5 file with this library's format version, written by one process. Give it the path of
/// a `Staged`. Failures throw `Error`. Values are char (bytes), float, double, std::int64_t or
/// std::string.
class Writer {
 public:
  /// `name` stands for the file in messages.
  Writer(const std::string& path, std::string name);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// Makes the groups on the way to `key` too.
  template <class T>
  void create(const std::string& key, const std::vector<std::size_t>& shape);

  /// Fills whole rows of an array that was created, from row `first_row` on.
  template <class T>
  void write(const std::string& key, std::size_t first_row, std::span<const T> values);

  /// A whole list at once.
  template <class T>
  void add(const std::string& key, const std::vector<T>& values) {
    create<T>(key, {values.size()});
    write<T>(key, 0, values);
  }

  /// An attribute of the file.
  void set_attribute(const char* name, const std::string& text);

  /// Completes the file.
  void close();

 private:
  void check(std::int64_t status) const;
  [[nodiscard]] int descriptor() const;
  void set_attribute(const char* name, std::int64_t type, const void* value);

  std::string name_;
  std::unique_ptr<Handle> file_;
};

}  // namespace otdist::io::hdf5
