#pragma once

#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/role.hpp"
#include "otdist/io.hpp"

// The one place that decides which arrays or columns are features, labels and weights. It sees
// only a `File`, so whatever can list and read columns gets the same decisions.
namespace otdist::io {

/// Keys of one file. A role is empty where the file does not fill it.
struct Choice {
  std::vector<std::string> features;  ///< Several for the columns of a table.
  std::string labels;
  std::string weights;
  /// The option for that role names another file.
  bool labels_elsewhere = false;
  bool weights_elsewhere = false;
};

/// Chooses among the arrays under `inside`, which may also be the features themselves.
Choice choose(File& file, const std::string& inside, const ReadOptions& options);

/// The array of a file that was named for `role` alone.
std::string choose_for(Role role, File& file, const std::string& inside);

/// The keys that a further shard must share with the first, so that nothing in it is overlooked:
/// a table's columns, and arrays with the usual names of labels and weights.
std::vector<std::string> keys_to_agree_on(const File& file, const std::string& inside,
                                          const ReadOptions& options);

}  // namespace otdist::io
