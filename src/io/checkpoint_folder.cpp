#include "io/checkpoint_folder.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "io/file.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/writer.hpp"
#include "io/staging.hpp"
#include "otdist/error.hpp"
#include "otdist/version.hpp"

namespace otdist::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "otdist-";
/// `Staged` hides a file under a name that starts like this.
constexpr std::string_view kUnfinishedPrefix = ".otdist-next.checkpoint.partial-";
constexpr const char* kStartAfresh = "; name another folder, or remove it";

std::string file_name(std::uint64_t number, std::uint32_t checksum) {
  return fmt::format("{}{:06}-{:08x}.checkpoint", kPrefix, number, checksum);
}

std::uint32_t checksum_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(std::size_t{1} << 20);
  std::uint32_t checksum = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    checksum = libdeflate_crc32(checksum, piece.data(), static_cast<std::size_t>(file.gcount()));
  }
  // Passing it over would let the next save remove what may be hours of work.
  if (!file.eof()) refuse(path, "cannot be read; check its permissions");
  return checksum;
}

/// A whole list of texts or bytes, as `Writer` wrote it.
template <class T>
std::vector<T> read_list(hid_t file, const std::string& key, const std::string& path) {
  const hdf5::Lock lock;
  const hdf5::Handle list(H5Dopen2(file, key.c_str(), H5P_DEFAULT));
  const hdf5::Extent extent = hdf5::extent_of(*hdf5::Handle(H5Dget_space(*list)));
  std::vector<T> items(extent.size() == 1 ? extent[0] : 0);
  const auto read = [&](hid_t type, void* out) {
    return H5Dread(*list, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out);
  };
  bool done = false;
  if constexpr (std::is_same_v<T, std::string>) {
    done = hdf5::read_strings(*hdf5::Handle(H5Dget_type(*list)), items.size(), items.data(), read);
  } else {
    done = read(H5T_NATIVE_UCHAR, items.data()) >= 0;
  }
  if (!done) refuse(path, fmt::format("has no readable '{}'{}", key, kStartAfresh));
  return items;
}

}  // namespace

CheckpointFolder::CheckpointFolder(std::string path, Identity identity,
                                   const std::vector<std::string>& inputs)
    : path_(std::move(path)), identity_(std::move(identity)) {
  std::error_code error;
  for (const std::string& input : inputs) {
    if (fs::equivalent(path_, input, error)) refuse(path_, "is an input; name another folder");
  }
  fs::create_directories(path_, error);
  if (error) {
    refuse(path_, "cannot hold a checkpoint (" + error.message() + "); name another folder");
  }
  for (const fs::path& file : fs::directory_iterator(path_, error)) {
    if (file.filename().string().starts_with(kUnfinishedPrefix)) fs::remove(file, error);
  }
  const Staged trial(path_ + "/otdist-next.checkpoint", Staged::Kind::file);
}

std::vector<CheckpointFolder::Entry> CheckpointFolder::entries() const {
  std::vector<Entry> found;
  for (const fs::path& file : fs::directory_iterator(path_)) {
    const std::string name = file.filename().string();
    if (!name.starts_with(kPrefix)) continue;
    Entry entry{file.string()};
    const char* end = name.data() + name.size();
    const char* dash = std::from_chars(name.data() + kPrefix.size(), end, entry.number).ptr;
    if (dash != end) std::from_chars(dash + 1, end, entry.checksum, 16);
    if (name == file_name(entry.number, entry.checksum)) found.push_back(entry);
  }
  std::ranges::sort(found, std::greater(), &Entry::number);
  return found;
}

Checkpoint::Lists CheckpointFolder::read(Difference difference) {
  for (const Entry& entry : entries()) {
    if (checksum_of(entry.path) == entry.checksum) {
      latest_ = entry.path;
      break;
    }
    damaged_.push_back(entry.path);
  }
  if (latest_.empty()) return {};

  const hdf5::Lock lock;
  const hdf5::Handle file = hdf5::open_for_reading(latest_);
  const std::vector<std::size_t> version =
      hdf5::integer_attribute(*file, "/", hdf5::kVersionAttribute);
  if (version != std::vector<std::size_t>{hdf5::kFormatVersion}) {
    refuse(latest_, fmt::format("has format version {}, and this program reads version {}{}",
                                fmt::join(version, ""), hdf5::kFormatVersion, kStartAfresh));
  }
  Identity saved = read_list<std::string>(*file, "identity", latest_);
  if (!saved.empty()) saved.erase(saved.begin());  // Any release may have written it.
  if (const std::optional<std::string> how = difference(saved)) {
    refuse(path_, fmt::format("is a checkpoint of other options: {}{}", *how, kStartAfresh));
  }
  Checkpoint::Lists lists;
  for (const std::string& name : read_list<std::string>(*file, "names", latest_)) {
    lists[name] = read_list<char>(*file, "lists/" + name, latest_);
  }
  return lists;
}

void CheckpointFolder::write(const Checkpoint::Lists& lists) {
  const Staged staged(path_ + "/otdist-next.checkpoint", Staged::Kind::file);
  hdf5::Writer file(staged.path(), "the checkpoint in " + path_);
  std::vector<std::string> names;
  for (const auto& [name, bytes] : lists) {
    names.push_back(name);
    file.add("lists/" + name, bytes);
  }
  file.add("names", names);
  Identity identity = {fmt::format("otdist {}", version())};
  identity.insert(identity.end(), identity_.begin(), identity_.end());
  file.add("identity", identity);
  file.close();

  const std::vector<Entry> old = entries();
  const fs::path name =
      fs::path(path_) / file_name(old.empty() ? 1 : old[0].number + 1, checksum_of(staged.path()));
  fs::rename(staged.path(), name);
  flush_to_disk(path_);
  for (const Entry& entry : old) {
    if (entry.path != latest_) fs::remove(entry.path);
  }
  latest_ = name.string();
}

}  // namespace otdist::io
