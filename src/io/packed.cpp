#include "io/packed.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/buffer.hpp"
#include "io/text.hpp"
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

void read_text(Bytes& bytes, const PackedArray& packed, Range range, std::string* out) {
  const std::size_t size = packed.array.type.bytes;
  const bool big = packed.array.type.swapped != (std::endian::native == std::endian::big);
  std::string stored;
  in_steps(range, divide_up(kValuesPerTask, size), [&](Range part) {
    stored.resize(part.size() * size);
    bytes.read(packed.start + part.begin * size, std::as_writable_bytes(std::span(stored)));
    for (std::size_t at = 0; at < stored.size(); at += size) {
      std::string text = stored.substr(at, size);
      if (packed.character_bytes == 4)
        text = to_utf8(text, big ? "UTF-32BE" : "UTF-32LE").value_or("\xff");
      text.erase(text.find_last_not_of('\0') + 1);
      *out++ = std::move(text);
    }
  });
}

void read_range(Bytes& bytes, const PackedArray& packed, Range range, Destination out) {
  if (packed.array.type.is_number()) {
    read_packed(bytes, packed.start, packed.array.type, range, out);
  } else {
    read_text(bytes, packed, range, std::get<std::string*>(out));
  }
}

class PackedFile final : public File {
 public:
  PackedFile(std::unique_ptr<Bytes> bytes, PackedArray packed)
      : File(bytes->path()), bytes_(std::move(bytes)), packed_(std::move(packed)) {
    packed_.array.key = "array";
    add(packed_.array);
  }

  void read(const Array& /*array*/, Range rows, Destination out) override {
    read_rows(*bytes_, packed_, rows, out);
  }

  void check_stored(const Array& array) const override {
    check_room(*bytes_, packed_.start, array);
  }

 private:
  std::unique_ptr<Bytes> bytes_;
  PackedArray packed_;
};

}  // namespace

void read_rows(Bytes& bytes, const PackedArray& packed, Range rows, Destination out) {
  const Array& array = packed.array;
  const std::size_t width = array.width();
  if (!packed.column_major || width == 1) {
    read_range(bytes, packed, {rows.begin * width, rows.end * width}, out);
    return;
  }
  bytes.for_each(divide_up(width, kTransposeTile), [&](std::size_t tile, std::size_t) {
    const Range columns{tile * kTransposeTile, std::min((tile + 1) * kTransposeTile, width)};
    const auto fetch = [&](Destination values) {
      for (std::size_t k = 0; k < columns.size(); ++k) {
        const std::size_t top = (columns.begin + k) * array.rows();
        read_range(bytes, packed, {top + rows.begin, top + rows.end},
                   advanced(values, k * rows.size()));
      }
    };
    transpose_columns(array.row_shape(), rows.size(), columns, fetch, out);
  });
}

std::unique_ptr<File> open_packed(std::unique_ptr<Bytes> bytes, PackedArray packed) {
  return std::make_unique<PackedFile>(std::move(bytes), std::move(packed));
}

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
