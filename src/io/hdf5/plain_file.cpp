#include "io/hdf5/plain_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/buffer.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/completeness.hpp"
#include "io/hdf5/format.hpp"
#include "io/packed.hpp"
#include "io/text.hpp"

namespace otdist::io::hdf5 {
namespace {

constexpr std::size_t kSlabBytes = std::size_t{32} << 20;
/// An open virtual dataset keeps each source that it has read open, and takes a failure to open
/// one more for zeros.
constexpr std::size_t kSourcesPerSlab = 64;
constexpr int kMaxLinksFollowed = 2;

struct Link {
  std::string name;
  bool hard;
};

herr_t collect_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* links) {
  static_cast<std::vector<Link>*>(links)->push_back({name, info->type == H5L_TYPE_HARD});
  return 0;
}

/// The end of the slab that starts at `row`, no later than `end`.
hsize_t slab_end(hsize_t row, hsize_t end, const Extent& source_rows) {
  const auto next =
      static_cast<std::size_t>(std::ranges::upper_bound(source_rows, row) - source_rows.begin());
  if (next + kSourcesPerSlab >= source_rows.size()) return end;
  return std::min(end, source_rows[next + kSourcesPerSlab]);
}

void name_values(hid_t enumeration, const Buffer<std::byte>& stored, std::string* out) {
  std::array<char, 1024> name{};
  for (std::size_t at = 0; at < stored.size(); at += H5Tget_size(enumeration)) {
    const bool named = H5Tenum_nameof(enumeration, &stored[at], name.data(), name.size()) >= 0;
    *out++ = named ? name.data() : "";
  }
}

/// Reads `count` values of `member` by `read(element_type, memory)`.
template <class Read>
bool read_slab(const Member& member, std::size_t count, Destination out, const Read& read) {
  const ValueType type = member.array.type;
  const hid_t element = *member.element;
  if (H5Tget_class(element) == H5T_STRING) {
    return read_strings(element, count, std::get<std::string*>(out), read);
  }
  // Only unusual layouts are left to HDF5 to convert: it is a hundred times slower.
  const hid_t widest = type.kind == ValueType::Kind::real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
  Buffer<std::byte> stored(count * type.bytes);
  if (read(!type.is_number() || packed_type(element) ? element : widest, stored.data()) < 0) {
    return false;
  }
  if (type.is_number()) {
    convert_numbers(stored.data(), type, count, out);
  } else {
    name_values(element, stored, std::get<std::string*>(out));
  }
  return true;
}

}  // namespace

PlainFile::PlainFile(std::unique_ptr<Bytes> bytes) : File(bytes->path()), bytes_(std::move(bytes)) {
  const Lock lock;
  file_ = open_for_reading(path());
  ours_ = text_attribute("", kProducerAttribute) == kProducer;
  if (ours_ &&
      integer_attribute("", kVersionAttribute) > std::vector<std::size_t>{kFormatVersion}) {
    refuse(path(), "was written by a later version of otdist; read it with that version");
  }
  netcdf_ = !text_attribute("", "_NCProperties").empty();
  list("", 0);
}

void PlainFile::list(const std::string& group, int links_followed) {
  std::vector<Link> links;
  if (H5Lvisit_by_name(*file_, ("/" + group).c_str(), H5_INDEX_NAME, H5_ITER_INC, collect_link,
                       &links, H5P_DEFAULT) < 0) {
    refuse_truncated(path());
  }
  for (const Link& link : links) {
    const std::string key = group + link.name;
    const Handle object(H5Oopen(*file_, key.c_str(), H5P_DEFAULT));
    if (!object) {
      const std::string cause = last_error();
      add({.key = key,
           .problem = link.hard ? "cannot be opened (HDF5: " + cause + "); write the file again"
                                : "is a link to something missing; restore its target"});
      members_.emplace_back();
    } else if (H5Iget_type(*object) == H5I_GROUP) {
      groups_.push_back(key);
      if (!link.hard && links_followed < kMaxLinksFollowed) list(key + "/", links_followed + 1);
    } else if (H5Iget_type(*object) == H5I_DATASET) {
      add_dataset(key, *object);
    }
  }
}

void PlainFile::add_dataset(const std::string& key, hid_t dataset) {
  for (Member& member : members_of(key, dataset)) {
    if (member.fields.empty()) member.encoding = Encoding::of(dataset, member.array, netcdf_);
    Array array = member.array;
    if (member.encoding) array.type = member.encoding->type();
    array.auxiliary = (ours_ && key == kColumnNamesKey) || is_coordinate(dataset, array);
    add(std::move(array));
    members_.push_back(std::move(member));
  }
}

Handle PlainFile::open(const Member& member) const {
  Handle dataset(H5Dopen2(*file_, member.dataset.c_str(), H5P_DEFAULT));
  if (!dataset) refuse_truncated(path());
  return dataset;
}

void PlainFile::check_stored(const Array& array) const {
  const Lock lock;
  const Member& member = members_[index_of(array)];
  const Handle dataset = open(member);
  linked_files_.merge(check_complete(path(), member.dataset, *dataset));
  linked_files_.erase(path());
  const haddr_t offset = H5Dget_offset(*dataset);
  if (offset != HADDR_UNDEF && product_of(array.shape) > 0 && packed_type(*member.element) &&
      file_of(*dataset) == path()) {
    check_room(*bytes_, offset, member.array);
  }
}

void PlainFile::read(const Array& array, Range rows, Destination out) {
  const std::optional<Encoding>& encoding = members_[index_of(array)].encoding;
  if (!encoding) {
    read_along(array, 0, rows, out);
    return;
  }
  const std::size_t width = array.width();
  Buffer<double> values;
  in_steps(rows, divide_up(kSlabBytes, width * sizeof(double)), [&](Range part) {
    const Destination target = advanced(out, (part.begin - rows.begin) * width);
    values.resize(part.size() * width);
    read_along(array, 0, part, values.data());
    encoding->decode(*this, array, part.begin, values);
    if (encoding->scales() || std::holds_alternative<float*>(out) ||
        std::holds_alternative<double*>(out)) {
      convert_numbers(std::as_bytes(std::span(values)).data(), ValueType(), values.size(), target);
    } else {
      read_along(array, 0, part, target);  // A double does not hold every label exactly.
    }
  });
}

void PlainFile::read_along(const Array& array, std::size_t axis, Range range, Destination out) {
  const Member& member = members_[index_of(array)];
  Extent count(array.shape.begin(), array.shape.end() - std::ssize(member.inner_axes));
  Extent start(count.size());
  start.at(axis) = range.begin;
  count.at(axis) = range.size();
  if (range.size() == 0 || product_of(array.shape) == 0) return;
  if (!read_directly(member, start, count, out)) read_through_library(member, start, count, out);
}

bool PlainFile::read_directly(const Member& member, const Extent& start, const Extent& count,
                              Destination out) {
  const Array& array = member.array;
  Handle dataset;
  haddr_t offset = HADDR_UNDEF;
  bool chunked = false;
  {
    const Lock lock;
    if (!member.fields.empty() || !member.inner_axes.empty() || !packed_type(*member.element)) {
      return false;
    }
    dataset = open(member);
    chunked = can_read_chunks(*Handle(H5Dget_create_plist(*dataset)));
    if (file_of(*dataset) == path()) offset = H5Dget_offset(*dataset);
  }
  if (chunked) {
    read_chunks(path(), *dataset, array.type, start, count, out);
    return true;
  }
  const bool whole_rows = std::equal(count.begin() + 1, count.end(), array.shape.begin() + 1);
  if (offset == HADDR_UNDEF || !whole_rows) return false;
  const std::size_t width = array.width();
  read_packed(*bytes_, offset, array.type, {start[0] * width, (start[0] + count[0]) * width}, out);
  return true;
}

void PlainFile::read_through_library(const Member& member, const Extent& start, const Extent& count,
                                     Destination out) const {
  const Lock lock;
  std::vector<std::size_t> row_shape(count.begin() + 1, count.end());
  row_shape.insert(row_shape.end(), member.inner_axes.begin(), member.inner_axes.end());
  const std::size_t width = product_of(row_shape);
  const std::size_t step = divide_up(kSlabBytes, width * member.array.type.bytes);
  const Extent source_rows = virtual_source_rows(*Handle(H5Dget_create_plist(*open(member))));
  const hsize_t end = start[0] + count[0];
  for (Extent from = start, size = count; from[0] < end; from[0] += size[0]) {
    size[0] = slab_end(from[0], std::min<hsize_t>(from[0] + step, end), source_rows) - from[0];
    const Handle dataset = open(member);
    const Handle stored = box_in(*dataset, from, size);
    const Handle memory(H5Screate_simple(static_cast<int>(size.size()), size.data(), nullptr));
    std::string cause;
    const auto read_as = [&](hid_t element, void* values) {
      const Handle type = memory_type(member, element);
      const herr_t status = H5Dread(*dataset, *type, *memory, *stored, H5P_DEFAULT, values);
      if (status < 0) cause = last_error();
      return status;
    };
    if (!read_slab(member, size[0] * width, advanced(out, (from[0] - start[0]) * width), read_as)) {
      refuse(path(), fmt::format("{} is damaged (HDF5: {}); copy or write the file again",
                                 shown(member.array.key), cause));
    }
  }
}

std::vector<std::string> PlainFile::column_names(const Array& array) {
  const Array* names = ours_ ? find(kColumnNamesKey) : nullptr;
  if (names == nullptr || names->shape != std::vector{array.width()}) return {};
  check(*names);
  return read_values<std::string>(*this, *names, {0, names->rows()});
}

std::string PlainFile::model(const Array& array) const {
  return model_of(members_[index_of(array)].dataset);
}

std::string PlainFile::model_of(const std::string& key) const {
  const std::string own = text_attribute(key, kModelAttribute);
  return own.empty() ? text_attribute("", kModelAttribute) : own;
}

}  // namespace otdist::io::hdf5
