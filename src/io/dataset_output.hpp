#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/function_ref.hpp"
#include "io/staging.hpp"
#include "otdist/io.hpp"

namespace otdist::io {

/// Calls `body` on stretches of `rows` that are small enough to hold, in order. It reports
/// progress as `phase`, and throws `Stopped` on request.
void in_batches(Range rows, Shape shape, std::string_view phase, const Context& context,
                FunctionRef<void(Range)> body);

/// A dataset on its way to one HDF5 file or a folder of shards, as <otdist/io.hpp> describes.
class DatasetOutput {
 public:
  /// Collective. Refuses an `out` that cannot be written, or would destroy other files.
  DatasetOutput(std::string out, std::int64_t shards, Shape shape, const Context& context);

  /// Collective. `produce` gives the rows that it is asked for, always with values of the same
  /// types. Of `origin`, the row shape, column names and model are kept. Returns the file count.
  std::int64_t write(const Origin& origin, FunctionRef<Dataset(Range)> produce);

 private:
  [[nodiscard]] std::string path_of(std::size_t shard) const;
  void write_shard(std::size_t shard, const Origin& origin,
                   FunctionRef<Dataset(Range)> produce) const;

  std::string out_;
  Shape shape_;
  const Context& context_;
  bool is_folder_;
  std::size_t shards_;
  std::optional<Staged> staged_;  ///< On rank 0.
  std::string staged_path_;
};

}  // namespace otdist::io
