#include "io/formats/formats.hpp"

#include <algorithm>
#include <array>

#include "io/csv/csv_file.hpp"
#include "io/formats/anndata.hpp"
#include "io/formats/idx.hpp"
#include "io/formats/matlab.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/npz.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kHeadBytes = 512;

struct Content {
  std::unique_ptr<Bytes> bytes;
  std::string head;
  Format format = Format::other;
};

/// The signature is at the start, or after a user block of 512 bytes times a power of two.
bool is_hdf5(Bytes& bytes, std::string_view head) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  if (head.starts_with(kSignature)) return true;
  for (std::size_t at = kHeadBytes; at < bytes.size_bound(); at *= 2) {
    if (bytes.text(at, kSignature.size()) == kSignature) return true;
  }
  return false;
}

bool is_text(std::string_view head) {
  return !head.empty() &&
         std::ranges::none_of(head, [](char c) { return static_cast<unsigned char>(c) < '\t'; });
}

Content sniff(const std::string& path) {
  Content content{open_plain(path)};
  std::string& head = content.head;
  head = content.bytes->text(0, kHeadBytes);
  if (head.starts_with("\x1f\x8b")) {
    content.bytes = open_gzip(path);
    head = content.bytes->text(0, kHeadBytes);
  }
  const bool plain = content.bytes->random_access();
  if (head.starts_with(kNpyMagic)) {
    content.format = Format::npy;
  } else if (starts_like_idx(head)) {
    content.format = Format::idx;
  } else if (plain && head.starts_with("PK\x03\x04")) {
    content.format = Format::npz;
  } else if (plain && is_hdf5(*content.bytes, head)) {
    content.format = head.starts_with("MATLAB 7.3") ? Format::matlab : Format::hdf5;
  } else if (is_text(head)) {
    content.format = Format::text;
  }
  return content;
}

[[noreturn]] void refuse_other(const Content& content) {
  struct Known {
    std::string_view start;
    std::string_view problem;
  };
  constexpr std::array<Known, 8> kKnown{{
      {"MATLAB 7.3", "is truncated or damaged; copy or write it again"},
      {"MATLAB", "is a MATLAB file older than 7.3; save it with the flag -v7.3"},
      {"CDF", "is classic netCDF; make it netCDF-4 with nccopy -k nc4"},
      {"PAR1", "is a Parquet file; export it as CSV, .npy or HDF5"},
      {"\xd0\xcf\x11\xe0", "is an Excel workbook; save it as CSV in UTF-8"},
      {"\x80", "is a Python pickle; save its arrays with numpy.savez"},
      {"\x89HDF", "is HDF5, but gzipped or cut short; unpack it or copy it again"},
      {"", "is not HDF5, NumPy, IDX or UTF-8 text; save it in one of those forms"},
  }};
  const std::string& path = content.bytes->path();
  if (content.head.empty()) refuse(path, "is empty; copy or write it again");
  const auto matches = [&](const Known& known) { return content.head.starts_with(known.start); };
  refuse(path, std::ranges::find_if(kKnown, matches)->problem);
}

/// numpy.save on a file that stays open puts one array after another.
void refuse_appended(Bytes& bytes, const PackedArray& packed) {
  const Array& array = packed.array;
  const std::size_t size = product_of(std::array{product_of(array.shape), array.type.bytes});
  if (!bytes.random_access() || size > bytes.size_bound() ||
      bytes.text(packed.start + size, kNpyMagic.size()) != kNpyMagic) {
    return;
  }
  refuse(bytes.path(),
         "holds several arrays, one after another; save them as shards, or with numpy.savez");
}

std::unique_ptr<File> open_hdf5(std::unique_ptr<Bytes> bytes) {
  auto plain = std::make_unique<hdf5::PlainFile>(std::move(bytes));
  for (const std::string& group : plain->groups()) {
    if (plain->text_attribute(group, "pandas_type").empty()) continue;
    refuse(plain->path(),
           "is a pandas store, whose layout is pandas' own; export it with "
           "pandas.read_hdf(FILE).to_csv(OUT, index=False)");
  }
  if (has_anndata_elements(*plain)) return open_anndata(std::move(plain));
  return plain;
}

}  // namespace

Format format_of(const std::string& path) { return sniff(path).format; }

std::unique_ptr<File> open_file(const std::string& path, const Bookmarks& bookmarks) {
  Content content = sniff(path);
  std::unique_ptr<Bytes>& bytes = content.bytes;
  switch (content.format) {
    case Format::hdf5:
      return open_hdf5(std::move(bytes));
    case Format::matlab:
      return open_matlab(std::make_unique<hdf5::PlainFile>(std::move(bytes)));
    case Format::npz:
      return open_npz(*bytes);
    case Format::npy:
    case Format::idx: {
      PackedArray packed = content.format == Format::npy ? parse_npy(*bytes) : parse_idx(*bytes);
      refuse_appended(*bytes, packed);
      return open_packed(std::move(bytes), std::move(packed));
    }
    case Format::text:
      return open_csv(std::move(bytes), bookmarks);
    case Format::other:
      break;
  }
  refuse_other(content);
}

}  // namespace otdist::io
