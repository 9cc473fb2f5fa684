#include "io/formats/npz.hpp"

#include <zip.h>

#include <algorithm>

#include "io/formats/npy.hpp"

namespace otdist::io {
namespace {

class Entry final : public Bytes {
 public:
  Entry(const Bytes& file, zip_t* archive, const zip_stat_t& status)
      : Bytes(file.path()),
        archive_(archive),
        index_(status.index),
        size_(std::min<std::size_t>(status.size, file.size_bound() * kMaxDeflateRatio)),
        stored_(status.comp_method == ZIP_CM_STORE) {}

  [[nodiscard]] std::size_t size_bound() const override { return size_; }

  std::size_t read_some(std::size_t offset, std::span<std::byte> out) override {
    if (offset >= size_) return 0;
    go_to(offset);
    const std::size_t count = read_on(out);
    // libzip verifies the checksum when it is asked for more than there is.
    if (std::byte beyond{}; position_ == size_ && unbroken_) read_on({&beyond, 1});
    return count;
  }

 private:
  void go_to(std::size_t offset) {
    constexpr std::size_t kStep = std::size_t{1} << 16;
    if (!stream_ || offset < position_) {
      stream_.reset(zip_fopen_index(archive_, index_, 0));
      if (!stream_) refuse_truncated(path());
      position_ = 0;
      unbroken_ = true;
    }
    if (stored_ && offset > position_ + kStep &&
        zip_fseek(stream_.get(), static_cast<zip_int64_t>(offset), SEEK_SET) == 0) {
      position_ = offset;
      unbroken_ = false;
    }
    for (std::vector<std::byte> skipped; position_ < offset;) {
      skipped.resize(std::min(kStep, offset - position_));
      if (read_on(skipped) == 0) refuse_truncated(path());
    }
  }

  std::size_t read_on(std::span<std::byte> out) {
    const zip_int64_t count = zip_fread(stream_.get(), out.data(), out.size());
    if (count < 0) refuse_truncated(path());
    position_ += static_cast<std::size_t>(count);
    return static_cast<std::size_t>(count);
  }

  zip_t* archive_;
  zip_uint64_t index_;
  std::size_t size_;
  bool stored_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_{nullptr, zip_fclose};
  std::size_t position_ = 0;
  bool unbroken_ = true;
};

class NpzFile final : public File {
 public:
  explicit NpzFile(const Bytes& file)
      : File(file.path()), archive_(zip_open(path().c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) refuse_truncated(path());
    constexpr std::string_view kExtension = ".npy";
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
      zip_stat_t status;
      if (zip_stat_index(archive_.get(), static_cast<zip_uint64_t>(index), 0, &status) != 0) {
        refuse_truncated(path());
      }
      const std::string_view name = status.name;
      if (!name.ends_with(kExtension)) continue;
      Entry header(file, archive_.get(), status);
      packed_.push_back(parse_npy(header));
      packed_.back().array.key = name.substr(0, name.size() - kExtension.size());
      entries_.push_back(std::make_unique<Entry>(file, archive_.get(), status));
      add(packed_.back().array);
    }
    if (entries_.empty()) {
      refuse(path(),
             "is a zip archive without NumPy arrays, such as a workbook or a PyTorch file; "
             "export it as CSV, .npy or HDF5");
    }
    if (find("indptr") != nullptr && find("format") != nullptr) {
      refuse(path(), "is a SciPy sparse matrix; save it dense, or as AnnData (.h5ad)");
    }
  }

  void read(const Array& array, Range rows, Destination out) override {
    read_rows(*entries_[index_of(array)], packed_[index_of(array)], rows, out);
  }

  void check_stored(const Array& array) const override {
    check_room(*entries_[index_of(array)], packed_[index_of(array)].start, array);
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
  std::vector<std::unique_ptr<Entry>> entries_;
  std::vector<PackedArray> packed_;
};

}  // namespace

std::unique_ptr<File> open_npz(const Bytes& archive) { return std::make_unique<NpzFile>(archive); }

}  // namespace otdist::io
