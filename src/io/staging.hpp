#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace otdist::io {

/// Refuses `out` if it is one of the `inputs`, under whatever name, or a folder that holds one.
void refuse_overwriting(const std::string& out, std::span<const std::string> inputs);

/// Refuses `outputs` if two of them name one file.
void refuse_shared_destination(std::span<const std::string> outputs);

/// A file or folder that is written under a hidden name beside its destination, and appears there
/// only when complete. Unless committed, it is removed. One rank owns it; any may write into it.
class Staged {
 public:
  enum class Kind : std::uint8_t { file, folder };

  /// Creates it empty, so a destination that cannot be written is refused before any work. It
  /// has the permissions of what it will replace.
  Staged(const std::string& destination, Kind kind);
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Replaces whatever is at the destination. It flushes a file; the writers of a folder flush
  /// theirs first.
  void commit();

 private:
  std::string destination_;
  std::string path_;
  Kind kind_;
};

/// Waits until the file's content is on the disk, so that a crash cannot leave a name without it.
void flush_to_disk(const std::string& path);

/// Writes a file that appears at `path` only when complete.
void write_text(const std::string& path, std::string_view text);

}  // namespace otdist::io
