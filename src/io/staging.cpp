#include "io/staging.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "io/file.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

namespace fs = std::filesystem;

/// With links followed, so that a rename replaces their target, and without a closing slash.
fs::path resolved(const std::string& path) {
  std::error_code error;
  fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) refuse(path, "cannot be written (" + error.message() + "); name another path");
  return result.has_filename() ? result : result.parent_path();
}

}  // namespace

void refuse_overwriting(const std::string& out, std::span<const std::string> inputs) {
  std::error_code ignored;
  if (!fs::exists(out, ignored)) return;
  for (const std::string& input : inputs) {
    const bool holds = fs::equivalent(out, resolved(input).parent_path(), ignored) ||
                       fs::equivalent(out, fs::absolute(input).parent_path(), ignored);
    if (!holds && !fs::equivalent(out, input, ignored)) continue;
    refuse(out, fmt::format("{} the input {}; name another output", holds ? "holds" : "is", input));
  }
}

void refuse_shared_destination(std::span<const std::string> outputs) {
  std::set<fs::path> seen;
  for (const std::string& output : outputs) {
    if (seen.insert(resolved(output)).second) continue;
    refuse(output, "is named for two outputs; give each a file of its own");
  }
}

Staged::Staged(const std::string& destination, Kind kind) : kind_(kind) {
  const fs::path target = resolved(destination);
  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  if (fs::exists(status) &&
      !(kind == Kind::file ? fs::is_regular_file(status) : fs::is_directory(status))) {
    refuse(destination, fmt::format("exists and is not a {}; name another output",
                                    kind == Kind::file ? "file" : "folder"));
  }
  // A rename would replace it regardless.
  if (fs::exists(status) && access(target.c_str(), W_OK) != 0) {
    refuse(destination, "is write-protected; name another output");
  }
  destination_ = target.string();
  const std::string name = target.filename().string().substr(0, 200);
  path_ = (target.parent_path() / fmt::format(".{}.partial-{:08x}", name, std::random_device()()))
              .string();
  error.clear();
  if (kind == Kind::folder) {
    fs::create_directory(path_, error);
  } else if (const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
             file >= 0) {
    close(file);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    refuse(destination, "cannot be written (" + error.message() +
                            "); name a place in a folder that exists and can be written to");
  }
  if (fs::exists(status)) fs::permissions(path_, status.permissions(), error);
}

Staged::~Staged() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void Staged::commit() {
  if (kind_ == Kind::file) flush_to_disk(path_);
  std::error_code error;
  std::error_code ignored;
  // A rename replaces a file, but not a folder with something in it.
  const std::string old = path_ + ".old";
  const bool displaces = kind_ == Kind::folder && fs::exists(destination_, ignored);
  if (displaces) fs::rename(destination_, old, error);
  if (!error) fs::rename(path_, destination_, error);
  if (error) {
    if (displaces) fs::rename(old, destination_, ignored);
    throw Error(fmt::format("{}: cannot be replaced ({})", destination_, error.message()));
  }
  if (displaces) fs::remove_all(old, ignored);
}

void flush_to_disk(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = file >= 0 && (fsync(file) == 0 || errno == EINVAL) ? 0 : errno;
  if (file >= 0) close(file);
  if (failure != 0) {
    throw Error(
        fmt::format("{}: cannot be written ({})", path, std::generic_category().message(failure)));
  }
}

void write_text(const std::string& path, std::string_view text) {
  Staged staged(path, Staged::Kind::file);
  std::ofstream file(staged.path(), std::ios::binary);
  file << text;
  file.close();
  if (!file) {
    throw Error(
        fmt::format("{}: cannot be written ({})", path, std::generic_category().message(errno)));
  }
  staged.commit();
}

}  // namespace otdist::io
