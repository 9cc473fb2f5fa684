#pragma once

#include "core/function_ref.hpp"
#include "io/bytes.hpp"
#include "io/file.hpp"

// Arrays whose values follow one another with nothing in between.
namespace otdist::io {

/// Such an array, and where it starts.
struct PackedArray {
  Array array;
  std::size_t start = 0;
  bool column_major = false;
  /// Of text: 1 for bytes, 4 for UTF-32.
  std::size_t character_bytes = 1;
};

/// Reads `rows` of an array whose room was checked.
void read_rows(Bytes& bytes, const PackedArray& packed, Range rows, Destination out);

/// A file that is one such array.
std::unique_ptr<File> open_packed(std::unique_ptr<Bytes> bytes, PackedArray packed);

/// Refuses the file unless it has room for `array` from byte `start`.
void check_room(const Bytes& bytes, std::size_t start, const Array& array);

/// Reads values `range` of the numbers that begin at byte `start`, on threads.
void read_packed(Bytes& bytes, std::size_t start, ValueType type, Range range, Destination out);

/// Fills `columns` of the row-major matrix `out`, which has `rows` rows of `row_shape`, from an
/// array whose first axis varies fastest. `fetch` gives those columns one after another.
void transpose_columns(std::span<const std::size_t> row_shape, std::size_t rows, Range columns,
                       FunctionRef<void(Destination)> fetch, Destination out);

}  // namespace otdist::io
