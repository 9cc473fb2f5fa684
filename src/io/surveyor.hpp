#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "io/choice.hpp"
#include "io/layout.hpp"

namespace otdist::io {

/// What the first shard with rows decides, and all others must agree with.
struct ShardPlan {
  std::vector<std::string> paths;
  std::string inside;
  Shard first;
  Choice keys;
  std::vector<std::size_t> row_shape;
  std::vector<std::string> column_names;
  std::vector<std::string> common_keys;
  std::vector<std::string> ignored;  ///< Of a table's columns, folded.
  std::string model;
  std::size_t one_hot_width = 0;

  auto fields() {
    return std::tie(paths, inside, first, keys.features, keys.labels, keys.weights,
                    keys.labels_elsewhere, keys.weights_elsewhere, row_shape, column_names,
                    common_keys, ignored, model, one_hot_width);
  }
};

/// Looks at the files of one series on behalf of `role`: features, or a role with files of its own.
class Surveyor {
 public:
  Surveyor(Role role, const ReadOptions& options) : role_(role), options_(options) {}

  /// Finds the files of `source`, and plans from the first that has rows.
  void make_plan(const std::string& source);
  /// Returns whether `file` has rows.
  bool plan_from(File& file);
  /// Refuses a file that does not follow the plan.
  [[nodiscard]] Shard inspect(File& file) const;

  ShardPlan plan;

 private:
  void decide(File& file);
  [[nodiscard]] const Array& require(const File& file, const std::string& key) const;
  [[noreturn]] void refuse_unlike(const File& file, const std::string& here,
                                  const std::string& there) const;
  [[nodiscard]] std::vector<std::size_t> row_shape_in(const File& file) const;
  [[nodiscard]] std::vector<std::string> column_names_in(File& file) const;
  void inspect_features(File& file, Shard& shard) const;
  void compare_with_first(File& file, const Array& features) const;
  LabelForm inspect_per_row(Role role, File& file, const std::string& key, std::size_t rows) const;

  Role role_;
  const ReadOptions& options_;
};

}  // namespace otdist::io
