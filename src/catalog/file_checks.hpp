#pragma once

#include <span>
#include <string>

#include "otdist/io.hpp"

// What a command checks once its datasets are open, and before it reads their rows.
namespace otdist::catalog {

/// Collective. Refuses any of the `outputs` that cannot be written, or is a file of `source`.
void check_outputs(std::span<const std::string> outputs, const Source& source,
                   const Communicator& comm);

/// Collective. The same for any `inputs`. It also refuses two outputs that are one file.
void check_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs,
                   const Communicator& comm);

/// Refuses a column to ignore that none of the `sources` has, since a mistyped name would leave its
/// column among the features. `also_ignored` are those, folded, of datasets that are already read.
void check_ignored_columns(std::span<const ReadOptions> options, std::span<const Source> sources,
                           std::span<const std::string> also_ignored = {});

inline void check_ignored_columns(const ReadOptions& options, const Source& source) {
  check_ignored_columns({&options, 1}, {&source, 1});
}

}  // namespace otdist::catalog
