#pragma once

#include <memory>
#include <string>

#include "io/layout.hpp"

namespace otdist::io {

/// Collective. Finds the files of a dataset and what they hold. Each is opened by one rank.
Source::Layout survey(const std::string& source, const ReadOptions& options,
                      const Communicator& comm);

/// The same for arrays that this process holds.
Source::Layout survey(const std::shared_ptr<File>& arrays, const ReadOptions& options);

}  // namespace otdist::io
