#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace otdist::io {

inline constexpr std::size_t kMaxShards = 1'000'000;

/// The files that a user's name for a dataset stands for.
struct Shards {
  std::vector<std::string> paths;
  std::string inside;  ///< The group or array after ":/", without outer slashes.
};

/// Resolves a file, a folder, a pattern or a list of files, each with or without ":/group".
Shards find_shards(const std::string& source);

/// Whether `source` could be given to `find_shards`.
bool names_files(const std::string& source);

/// Orders numbers within names by value: part-2 before part-10.
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace otdist::io
