#include "io/bytes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "io/file.hpp"
#include "parallel/threads.hpp"

namespace otdist::io {
namespace {

[[noreturn]] void refuse_unreadable(const std::string& path) {
  refuse(path, "cannot be read (" + std::generic_category().message(errno) +
                   "); check the path and its permissions");
}

class PlainBytes final : public Bytes {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  explicit PlainBytes(const std::string& path)
      : Bytes(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) refuse_unreadable(path);
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      close(descriptor_);
      refuse(path, "is not a regular file; save the data to a file and name that");
    }
    size_ = static_cast<std::size_t>(status.st_size);
  }
  ~PlainBytes() override { close(descriptor_); }

  [[nodiscard]] std::size_t size_bound() const override { return size_; }
  [[nodiscard]] bool random_access() const override { return true; }

  std::size_t read_some(std::size_t offset, std::span<std::byte> out) override {
    std::size_t done = 0;
    while (done < out.size()) {
      const ssize_t count = pread(descriptor_, out.data() + done, out.size() - done,
                                  static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count > 0) done += static_cast<std::size_t>(count);
      if (count < 0 && errno != EINTR) refuse_unreadable(path());
    }
    return done;
  }

 private:
  int descriptor_;
  std::size_t size_ = 0;
};

class GzipBytes final : public Bytes {
 public:
  explicit GzipBytes(const std::string& path)
      : Bytes(path),
        bound_(PlainBytes(path).size_bound() * kMaxDeflateRatio),
        stream_(gzopen(path.c_str(), "rbe")) {
    if (stream_ == nullptr) refuse_unreadable(path);
    gzbuffer(stream_, 1U << 17);
  }
  ~GzipBytes() override { gzclose(stream_); }

  [[nodiscard]] std::size_t size_bound() const override { return bound_; }

  std::size_t read_some(std::size_t offset, std::span<std::byte> out) override {
    gzseek(stream_, static_cast<z_off_t>(offset), SEEK_SET);
    const std::size_t count = gzfread(out.data(), 1, out.size(), stream_);
    // Looking one byte ahead makes zlib verify the checksum after the last value.
    if (const int next = gzgetc(stream_); next >= 0) gzungetc(next, stream_);
    int status = Z_OK;
    gzerror(stream_, &status);
    if (status != Z_OK) refuse_truncated(path());
    return count;
  }

 private:
  std::size_t bound_;
  gzFile stream_;
};

}  // namespace

void refuse_truncated(const std::string& path) {
  refuse(path, "is truncated or damaged; copy or write it again");
}

void Bytes::read(std::size_t offset, std::span<std::byte> out) {
  if (read_some(offset, out) != out.size()) refuse_truncated(path_);
}

std::string Bytes::text(std::size_t offset, std::size_t count) {
  std::string result(std::min(count, size_bound()), '\0');
  result.resize(read_some(offset, std::as_writable_bytes(std::span(result))));
  return result;
}

void Bytes::for_each(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) const {
  if (random_access()) {
    parallel_for(tasks, body);
  } else {
    for (std::size_t task = 0; task < tasks; ++task) body(task, 0);
  }
}

std::unique_ptr<Bytes> open_plain(const std::string& path) {
  return std::make_unique<PlainBytes>(path);
}

std::unique_ptr<Bytes> open_gzip(const std::string& path) {
  return std::make_unique<GzipBytes>(path);
}

}  // namespace otdist::io
