#include "io/hdf5/chunks.hpp"

#include <libdeflate.h>
#include <lzf.h>

#include <algorithm>
#include <memory>

#include "core/axes.hpp"
#include "core/buffer.hpp"
#include "io/bytes.hpp"
#include "parallel/threads.hpp"

namespace otdist::io::hdf5 {
namespace {

using Filters = std::vector<H5Z_filter_t>;

Filters filters_of(hid_t creation) {
  Filters filters;
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    filters.push_back(H5Pget_filter2(creation, static_cast<unsigned>(k), nullptr, nullptr, nullptr,
                                     0, nullptr, nullptr));
  }
  return filters;
}

template <std::size_t kBytes>
void unshuffle(const std::byte* in, std::size_t count, std::byte* out) {
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t byte = 0; byte < kBytes; ++byte) out[k * kBytes + byte] = in[byte * count + k];
  }
}

/// One thread's buffers for undoing filters.
class Decoder {
 public:
  Buffer<std::byte> content;

  /// False if `content` does not become `count` values of `bytes` each.
  bool undo(H5Z_filter_t filter, std::size_t count, std::size_t bytes) {
    if (filter == H5Z_FILTER_SHUFFLE && bytes == 1) return true;
    spare_.resize(count * bytes);
    std::swap(content, spare_);
    if (filter == H5Z_FILTER_DEFLATE) {
      if (!inflater_) inflater_.reset(libdeflate_alloc_decompressor());
      return libdeflate_zlib_decompress(inflater_.get(), spare_.data(), spare_.size(),
                                        content.data(), content.size(),
                                        nullptr) == LIBDEFLATE_SUCCESS;
    }
    if (filter == kLzfFilter) {
      return lzf_decompress(spare_.data(), static_cast<unsigned>(spare_.size()), content.data(),
                            static_cast<unsigned>(content.size())) == content.size();
    }
    if (spare_.size() != content.size()) return false;
    if (bytes == 2) unshuffle<2>(spare_.data(), count, content.data());
    if (bytes == 4) unshuffle<4>(spare_.data(), count, content.data());
    if (bytes == 8) unshuffle<8>(spare_.data(), count, content.data());
    return true;
  }

 private:
  Buffer<std::byte> spare_;
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater_{
      nullptr, libdeflate_free_decompressor};
};

/// The chunks that a box touches, and how to copy from each into the box.
struct Tiling {
  const Extent& start;
  const Extent& count;
  Extent chunk;

  [[nodiscard]] hsize_t chunks_along(std::size_t axis) const {
    return (start[axis] + count[axis] - 1) / chunk[axis] - start[axis] / chunk[axis] + 1;
  }

  [[nodiscard]] std::size_t chunks() const {
    std::size_t total = 1;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) total *= chunks_along(axis);
    return total;
  }

  [[nodiscard]] Extent corner_of(std::size_t index) const {
    Extent corner(chunk.size());
    for (std::size_t axis = chunk.size(); axis-- > 0; index /= chunks_along(axis)) {
      corner[axis] = (start[axis] / chunk[axis] + index % chunks_along(axis)) * chunk[axis];
    }
    return corner;
  }

  /// Calls `copy(in_chunk, in_box, length)` for each run of values that the two share.
  template <class Copy>
  void for_each_run(const Extent& corner, const Copy& copy, std::size_t axis = 0,
                    std::size_t from = 0, std::size_t to = 0) const {
    const hsize_t begin = std::max(corner[axis], start[axis]);
    const hsize_t length = std::min(corner[axis] + chunk[axis], start[axis] + count[axis]) - begin;
    from = from * chunk[axis] + (begin - corner[axis]);
    to = to * count[axis] + (begin - start[axis]);
    std::size_t inner = 1;
    bool joined = true;
    for (std::size_t later = axis + 1; later < chunk.size(); ++later) {
      joined = joined && corner[later] == start[later] && chunk[later] == count[later];
      inner *= chunk[later];
    }
    if (joined) {
      copy(from * inner, to * inner, length * inner);
      return;
    }
    for (hsize_t k = 0; k < length; ++k) for_each_run(corner, copy, axis + 1, from + k, to + k);
  }
};

/// Returns the mask of the filters that were skipped when the chunk was written.
std::uint32_t fetch(const std::string& path, hid_t dataset, const Extent& corner,
                    Buffer<std::byte>& content) {
  const Lock lock;
  hsize_t bytes = 0;
  std::uint32_t skipped = 0;
  if (H5Dget_chunk_storage_size(dataset, corner.data(), &bytes) < 0 || bytes == 0) {
    refuse_truncated(path);
  }
  content.resize(bytes);
#if H5_VERSION_GE(2, 0, 0)
  const herr_t status =
      H5Dread_chunk1(dataset, H5P_DEFAULT, corner.data(), &skipped, content.data());
#else
  const herr_t status =
      H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped, content.data());
#endif
  if (status < 0) refuse_truncated(path);
  return skipped;
}

}  // namespace

Extent chunk_extent(hid_t creation) {
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  Extent chunk(H5S_MAX_RANK);
  chunk.resize(
      static_cast<std::size_t>(std::max(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()), 0)));
  return chunk;
}

bool can_read_chunks(hid_t creation) {
  unsigned options = 0;
  if (chunk_extent(creation).empty() || H5Pget_chunk_opts(creation, &options) < 0 || options != 0) {
    return false;
  }
  Filters filters = filters_of(creation);
  if (!filters.empty() && (filters.back() == H5Z_FILTER_DEFLATE || filters.back() == kLzfFilter)) {
    filters.pop_back();
  }
  return filters.empty() || filters == Filters{H5Z_FILTER_SHUFFLE};
}

void read_chunks(const std::string& path, hid_t dataset, ValueType type, const Extent& start,
                 const Extent& count, Destination out) {
  Tiling tiling{start, count};
  Filters filters;
  {
    const Lock lock;
    const Handle creation(H5Dget_create_plist(dataset));
    tiling.chunk = chunk_extent(*creation);
    filters = filters_of(*creation);
  }
  const std::size_t values = product_of(tiling.chunk);
  std::vector<Decoder> decoders(thread_count());
  // Each thread takes a stretch of chunks, and so has pages of the result to itself.
  parallel_ranges(tiling.chunks(), 1, [&](Range chunks, std::size_t part) {
    Decoder& decoder = decoders[part];
    for (std::size_t index = chunks.begin; index < chunks.end; ++index) {
      const Extent corner = tiling.corner_of(index);
      const std::uint32_t skipped = fetch(path, dataset, corner, decoder.content);
      for (std::size_t k = filters.size(); k-- > 0;) {
        if ((skipped >> k & 1U) == 0 && !decoder.undo(filters[k], values, type.bytes)) {
          refuse_truncated(path);
        }
      }
      if (decoder.content.size() != values * type.bytes) refuse_truncated(path);
      tiling.for_each_run(corner, [&](std::size_t from, std::size_t to, std::size_t length) {
        convert_numbers(&decoder.content[from * type.bytes], type, length, advanced(out, to));
      });
    }
  });
}

}  // namespace otdist::io::hdf5
