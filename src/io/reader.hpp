#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/layout.hpp"

namespace otdist::io {

/// Reads any rows of a dataset on one rank. It keeps one file of each series open, so a
/// compressed stream that is read in order is inflated once.
class Reader {
 public:
  enum class Parts : std::uint8_t { all, labels };

  explicit Reader(const Source::Layout& layout) : layout_(layout), open_(layout.series.size()) {}

  /// The labels are in the layout's form, and the origin is left empty.
  Dataset read(Range rows, Parts parts = Parts::all);

  /// Collective. Gives all that was read of the labels their final type, the same on every rank,
  /// or drops them if they were optional and proved faulty.
  void settle_labels(const Communicator& comm, Labels& labels) const;

 private:
  struct Targets;

  File& open(std::size_t series, const Shard& shard);
  void read_shard(File& file, const Series& series, const Shard& shard, Range rows,
                  const Targets& targets);

  const Source::Layout& layout_;
  std::vector<std::unique_ptr<File>> open_;
  bool labels_failed_ = false;
};

}  // namespace otdist::io
