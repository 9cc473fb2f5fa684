#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "otdist/context.hpp"
#include "otdist/dataset.hpp"

namespace otdist {

struct ReadOptions {
  /// Each names a key, a column or another file. Empty: found by its usual names.
  std::string features;
  std::string labels;
  std::string weights;
  std::vector<std::string> ignore_columns;
  /// False where labels play no part: unclear ones are then left out, not refused.
  bool need_labels = true;
};

/// The size of a whole dataset in memory.
struct Shape {
  std::int64_t rows = 0;
  std::int64_t width = 0;
  int value_bytes = 4;  ///< 4 where float32 holds every stored value exactly, else 8.
};

/// A stored dataset whose layout is known and whose rows are not yet read.
class Source {
 public:
  struct Layout;

  /// Collective.
  Source(const std::string& source, const ReadOptions& options = {}, const Context& context = {});
  explicit Source(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] const Origin& origin() const;

  /// Collective. Each rank reads its own even share of the rows.
  [[nodiscard]] Dataset read(const Context& context = {}) const;

  /// Opaque outside the library.
  [[nodiscard]] const Layout& layout() const { return *layout_; }

 private:
  std::shared_ptr<const Layout> layout_;
};

/// What a stored dataset holds.
struct Inventory {
  std::string stored_type;  ///< Of the features, such as "uint8".
  /// Both empty without labels, and where they are the targets of a regression.
  std::vector<std::string> class_names;
  std::vector<std::int64_t> class_sizes;
};

/// Collective. Reads and checks every row, holding only the labels and a few rows at a time.
Inventory inspect(const Source& source, const Context& context = {});

// These write HDF5 in bounded memory, each shard from one rank, and return the number of files.
// `out` is one file if it ends in .h5 or .hdf5 and `shards` is at most 1, and otherwise a folder.
// With 0 `shards` they follow the size. Nothing appears at `out` until all of it is complete.

/// Collective.
std::int64_t convert(const Source& source, const std::string& out, std::int64_t shards = 0,
                     const Context& context = {});

/// Gaussian classes, whose centres and spreads follow from the seed.
struct SyntheticData {
  std::int64_t rows = 10'000;
  std::int64_t width = 64;
  std::int64_t classes = 10;
  std::uint64_t seed = 0;
  /// Along each axis a centre lies within this of 0. A class's deviation is about 1.
  double separation = 2;
  /// The share of the rows that class 0 gets before the rest are dealt evenly to all classes.
  double dominant_share = 0;
  std::int64_t copies = 1;  ///< How often each row is repeated.
  bool sorted = false;      ///< By class. Otherwise the classes take turns.
};

/// Collective. The data do not depend on the shards, ranks or threads.
std::int64_t generate(const SyntheticData& data, const std::string& out, std::int64_t shards = 0,
                      const Context& context = {});

}  // namespace otdist
