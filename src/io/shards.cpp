#include "io/shards.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "io/bytes.hpp"
#include "io/formats/formats.hpp"
#include "io/text.hpp"

namespace otdist::io {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

constexpr std::size_t kLongestPath = 4096;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  const fs::file_type type = fs::symlink_status(path, ignored).type();
  return type != fs::file_type::not_found;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

Format format_by_extension(const std::string& path) {
  using enum Format;
  static const std::map<std::string, Format> formats{
      {".h5", hdf5},   {".hdf5", hdf5}, {".hdf", hdf5}, {".he5", hdf5},
      {".h5ad", hdf5}, {".nc", hdf5},   {".nc4", hdf5}, {".mat", matlab},
      {".npz", npz},   {".npy", npy},   {".csv", text}, {".tsv", text}};
  fs::path name = folded(path);
  if (name.extension() == ".gz") name = name.stem();
  const auto found = formats.find(name.extension().string());
  return found == formats.end() ? other : found->second;
}

/// The largest set of one format. Tables beside binary files are taken for notes about them.
Paths main_kind(const Paths& paths, Format (*format_of_path)(const std::string&)) {
  std::map<Format, Paths> kinds;
  for (const std::string& path : paths) kinds[format_of_path(path)].push_back(path);
  kinds.erase(Format::other);
  if (kinds.size() > 1) kinds.erase(Format::text);
  const auto most =
      std::ranges::max_element(kinds, {}, [](auto& kind) { return kind.second.size(); });
  return most == kinds.end() ? Paths() : most->second;
}

Paths in_folder(const std::string& folder) {
  Paths files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (!entry->path().filename().string().starts_with('.') && !entry->is_directory(ignored)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) refuse(folder, "cannot be listed (" + error.message() + "); check its permissions");
  Paths shards = main_kind(files, format_by_extension);
  if (shards.empty()) {
    shards = main_kind(files, [](const std::string& path) {
      const Format format = is_file(path) ? format_of(path) : Format::other;
      return format == Format::text ? Format::other : format;
    });
  }
  if (shards.empty()) {
    refuse(folder, "holds no HDF5, NumPy or CSV files; name the folder that the shards are in");
  }
  std::ranges::sort(shards, naturally_before);
  return shards;
}

bool is_pattern(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

Paths matching(const std::string& pattern) {
  glob_t found{};
  Paths paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its tilde expansion is unsafe.
  if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  std::erase_if(paths, [](const std::string& path) { return is_folder(path); });
  if (Paths shards = main_kind(paths, format_by_extension);
      pattern.ends_with('*') && !shards.empty()) {
    paths = std::move(shards);
  }
  std::ranges::sort(paths, naturally_before);
  return paths;
}

Paths lines_of(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Paths lines = pieces_of(text, "\r\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return lines;
}

/// The files that `path` lists, in its order, if it is such a list.
std::optional<Paths> in_list(const std::string& path) {
  if (format_of(path) != Format::text) return std::nullopt;
  const fs::path folder = fs::path(path).parent_path();
  const std::unique_ptr<Bytes> bytes = open_plain(path);
  const auto names_a_file = [&](const std::string& line) {
    return is_file(folder / line) || (format_by_extension(line) != Format::other &&
                                      line.find_first_of(",;\t") == std::string::npos);
  };
  // A table's title may be a file name, so two lines decide.
  Paths head = lines_of(bytes->text(0, 4 * kLongestPath));
  head.resize(std::min<std::size_t>(head.size(), 2));
  if (head.empty() || !std::ranges::all_of(head, names_a_file)) return std::nullopt;
  Paths paths = lines_of(bytes->text(0, kMaxShards * kLongestPath));
  std::set<fs::path> seen;
  for (std::string& entry : paths) {
    const fs::path shard = folder / entry;
    if (!is_file(shard)) {
      refuse(path, fmt::format("lists {}, which does not exist; paths are relative to the list",
                               shown(entry)));
    }
    if (!seen.insert(shard.lexically_normal()).second) {
      refuse(path, fmt::format("lists {} twice; remove one", shown(entry)));
    }
    entry = shard.string();
  }
  return paths;
}

struct Address {
  std::string files;
  std::string inside;
};

Address address_of(const std::string& source) {
  if (is_present(source)) return {source};
  for (std::size_t colon = source.find(':'); colon != std::string::npos;
       colon = source.find(':', colon + 1)) {
    const std::string files = source.substr(0, colon);
    if (!is_present(files) && (!is_pattern(files) || matching(files).empty())) continue;
    std::string inside;
    for (const std::string& name : pieces_of(source.substr(colon + 1), "/")) {
      inside += (inside.empty() ? "" : "/") + name;
    }
    return {files, inside};
  }
  return {source};
}

}  // namespace

Shards find_shards(const std::string& source) {
  const auto [files, inside] = address_of(source);
  Paths paths;
  if (is_folder(files)) {
    paths = in_folder(files);
  } else if (is_present(files)) {
    paths = in_list(files).value_or(Paths{files});
  } else if (is_pattern(files)) {
    paths = matching(files);
    if (paths.empty()) refuse(source, "no file matches this pattern; check the folder and names");
  } else {
    refuse(source, "no such file or folder; check the path");
  }
  if (paths.size() > kMaxShards) {
    refuse(source, fmt::format("has {} shards, and the limit is {}; merge some with otdist convert",
                               paths.size(), kMaxShards));
  }
  return {std::move(paths), inside};
}

bool names_files(const std::string& source) {
  const std::string files = address_of(source).files;
  return is_present(files) || (is_pattern(files) && !matching(files).empty());
}

bool naturally_before(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) {
    std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(digits.size(), digits);
  };
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      if (const auto order = take_number(left) <=> take_number(right); order != 0) return order < 0;
    } else if (left.front() == right.front()) {
      left.remove_prefix(1);
      right.remove_prefix(1);
    } else {
      break;
    }
  }
  return left == right ? a < b : left < right;
}

}  // namespace otdist::io
