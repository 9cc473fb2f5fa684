#pragma once

#include "core/function_ref.hpp"
#include "io/bytes.hpp"
#include "io/file.hpp"

// Arrays whose values follow one another with nothing in between.
namespace otdist::io {

/// Refuses the file unless it has room for `array` from byte `start`.
void check_room(const Bytes& bytes, std::size_t start, const Array& array);

/// Reads values `range` of the numbers that begin at byte `start`, on threads.
void read_packed(Bytes& bytes, std::size_t start, ValueType type, Range range, Destination out);

/// Fills `columns` of the row-major matrix `out`, which has `rows` rows of `row_shape`, from an
/// array whose first axis varies fastest. `fetch` gives those columns one after another.
void transpose_columns(std::span<const std::size_t> row_shape, std::size_t rows, Range columns,
                       FunctionRef<void(Destination)> fetch, Destination out);

}  // namespace otdist::io
