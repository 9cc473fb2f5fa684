#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "core/function_ref.hpp"

namespace otdist::io {

/// Deflate packs at most this many bytes into one.
inline constexpr std::size_t kMaxDeflateRatio = 1032;

/// The content of a file, or of something compressed in one.
class Bytes {
 public:
  explicit Bytes(std::string path) : path_(std::move(path)) {}
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  virtual ~Bytes() = default;

  [[nodiscard]] const std::string& path() const { return path_; }
  /// No less than the size.
  [[nodiscard]] virtual std::size_t size_bound() const = 0;
  /// Whether threads may read anywhere at once. If not, going back means starting again.
  [[nodiscard]] virtual bool random_access() const { return false; }
  /// Returns how many bytes were read, which is fewer than asked only at the end.
  virtual std::size_t read_some(std::size_t offset, std::span<std::byte> out) = 0;

  /// Refuses the file if it ends too soon.
  void read(std::size_t offset, std::span<std::byte> out);
  /// Up to `count` bytes.
  std::string text(std::size_t offset, std::size_t count);
  /// Calls `body(task, thread)` for tasks that read in ascending order, on threads where it can.
  void for_each(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> body) const;

 private:
  std::string path_;
};

[[noreturn]] void refuse_truncated(const std::string& path);

std::unique_ptr<Bytes> open_plain(const std::string& path);
std::unique_ptr<Bytes> open_gzip(const std::string& path);

}  // namespace otdist::io
