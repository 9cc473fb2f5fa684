#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "parallel/checkpoint.hpp"

namespace otdist::io {

/// The folder that holds a run's last two checkpoints, used by one process. Each is an HDF5 file
/// with its number and its checksum in its name, so a damaged one is known before HDF5 sees it.
class CheckpointFolder {
 public:
  /// What settles a run's answer, beside its data: the command and its options.
  using Identity = std::vector<std::string>;
  /// How a saved identity differs from this run's, if it does in a way that matters.
  using Difference = FunctionRef<std::optional<std::string>(const Identity& saved)>;

  /// Makes the folder if need be, and refuses one that cannot be written or is among `inputs`.
  CheckpointFolder(std::string path, Identity identity, const std::vector<std::string>& inputs);

  /// The newest whole checkpoint, or nothing. Refuses one with another identity or format.
  Checkpoint::Lists read(Difference difference);
  /// The file that was last read or written. Empty if there is none.
  [[nodiscard]] const std::string& latest() const { return latest_; }
  /// The newer files that `read` passed over.
  [[nodiscard]] const std::vector<std::string>& damaged() const { return damaged_; }

  void write(const Checkpoint::Lists& lists);

 private:
  struct Entry {
    std::string path;
    std::uint64_t number = 0;
    std::uint32_t checksum = 0;
  };

  /// Newest first.
  [[nodiscard]] std::vector<Entry> entries() const;

  std::string path_;
  Identity identity_;
  std::string latest_;
  std::vector<std::string> damaged_;
};

}  // namespace otdist::io
