#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "io/file.hpp"
#include "otdist/io.hpp"

namespace otdist::io {

/// The form in which labels are read. `untyped` is text that becomes numbers if all of it can.
enum class LabelForm : std::uint8_t { none, integers, reals, untyped, text };

/// What one file holds.
struct Shard {
  std::string path;
  std::size_t rows = 0;
  ValueType feature_type;
  LabelForm label_form = LabelForm::none;
  Bookmarks bookmarks;
  std::vector<std::string> linked_files;
  std::size_t first_row = 0;

  auto fields() { return std::tie(path, rows, feature_type, label_form, bookmarks, linked_files); }
};

/// Files that follow one another, and the keys to read from each. A role may be without a key.
struct Series {
  std::string source;
  std::vector<std::string> features;
  std::string labels;
  std::string weights;
  std::vector<Shard> shards;

  [[nodiscard]] std::size_t rows() const { return shards.back().first_row + shards.back().rows; }
};

/// Labels or weights saved as one row, (1, n), as MATLAB often has them.
inline bool lies_flat(const Array& array, std::size_t rows) {
  return array.shape.size() == 2 && array.rows() == 1 && rows > 1;
}

}  // namespace otdist::io

/// The same on every rank.
struct otdist::Source::Layout {
  /// The first has the features; labels and weights may come from others.
  std::vector<io::Series> series;
  /// The positions in a stored row that `ignore_columns` leaves. Empty for all.
  std::vector<std::size_t> kept_columns;
  std::vector<std::string> ignored;  ///< Those of `ignore_columns` that it has, folded.
  io::LabelForm label_form = io::LabelForm::none;
  /// Faulty labels are left out and not refused.
  bool labels_optional = false;
  std::string stored_type;
  Shape shape;
  Origin origin;
  /// Stands in for the first series' one shard, where the dataset is not on a disk.
  std::shared_ptr<io::File> in_memory;

  [[nodiscard]] Range own_rows(const Communicator& comm) const {
    return even_share(static_cast<std::size_t>(shape.rows), static_cast<std::size_t>(comm.rank()),
                      static_cast<std::size_t>(comm.size()));
  }

  /// Every path that the dataset is read from, which no output may replace.
  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> paths;
    for (const io::Series& part : series) {
      if (in_memory && &part == series.data()) continue;
      paths.push_back(part.source);
      for (const io::Shard& shard : part.shards) {
        paths.push_back(shard.path);
        paths.insert(paths.end(), shard.linked_files.begin(), shard.linked_files.end());
      }
    }
    return paths;
  }
};
