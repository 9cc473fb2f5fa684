#include "io/packed.hpp"

#include <algorithm>
#include <array>

#include "core/buffer.hpp"
#include "parallel/threads.hpp"

namespace otdist::io {
namespace {

/// A task fills whole huge pages, so that threads seldom wait on the same fault.
constexpr std::size_t kValuesPerTask = std::size_t{1} << 20;
/// Converted while they are still in the cache.
constexpr std::size_t kValuesPerStep = std::size_t{1} << 15;
constexpr std::size_t kTransposeTile = 16;

std::size_t row_major_index(std::span<const std::size_t> shape, std::size_t column_major_index) {
  std::size_t index = 0;
  for (const std::size_t axis : shape) {
    index = index * axis + column_major_index % axis;
    column_major_index /= axis;
  }
  return index;
}

template <class T>
void transpose(std::span<const std::size_t> row_shape, std::size_t rows, Range columns, T* in,
               T* out) {
  const std::size_t width = product_of(row_shape);
  parallel_for(divide_up(columns.size(), kTransposeTile), [&](std::size_t tile, std::size_t) {
    const std::size_t first = tile * kTransposeTile;
    const std::size_t count = std::min(kTransposeTile, columns.size() - first);
    std::array<std::size_t, kTransposeTile> targets{};
    for (std::size_t k = 0; k < count; ++k) {
      targets[k] = row_major_index(row_shape, columns.begin + first + k);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t k = 0; k < count; ++k) {
        out[row * width + targets[k]] = std::move(in[(first + k) * rows + row]);
      }
    }
  });
}

}  // namespace

void check_room(const Bytes& bytes, std::size_t start, const Array& array) {
  const std::size_t needed = product_of(std::array{product_of(array.shape), array.type.bytes});
  if (start > bytes.size_bound() || needed > bytes.size_bound() - start) {
    refuse_truncated(bytes.path());
  }
}

void read_packed(Bytes& bytes, std::size_t start, ValueType type, Range range, Destination out) {
  start += range.begin * type.bytes;
  bytes.for_each(divide_up(range.size(), kValuesPerTask), [&](std::size_t task, std::size_t) {
    const std::size_t begin = task * kValuesPerTask;
    const std::size_t end = std::min(begin + kValuesPerTask, range.size());
    if (std::byte* target = direct_target(type, advanced(out, begin))) {
      bytes.read(start + begin * type.bytes, {target, (end - begin) * type.bytes});
      return;
    }
    Buffer<std::byte> stored(std::min(kValuesPerStep, end - begin) * type.bytes);
    for (std::size_t done = begin; done < end; done += kValuesPerStep) {
      const std::size_t count = std::min(kValuesPerStep, end - done);
      bytes.read(start + done * type.bytes, {stored.data(), count * type.bytes});
      convert_numbers(stored.data(), type, count, advanced(out, done));
    }
  });
}

void transpose_columns(std::span<const std::size_t> row_shape, std::size_t rows, Range columns,
                       FunctionRef<void(Destination)> fetch, Destination out) {
  std::visit(
      [&]<class T>(T* values) {
        Buffer<T> fetched(rows * columns.size());
        fetch(fetched.data());
        transpose(row_shape, rows, columns, fetched.data(), values);
      },
      out);
}

}  // namespace otdist::io
