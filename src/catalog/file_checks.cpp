#include "catalog/file_checks.hpp"

#include <fmt/core.h>

#include <set>

#include "core/words.hpp"
#include "io/layout.hpp"
#include "io/staging.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"

namespace otdist::catalog {

void check_outputs(std::span<const std::string> outputs, const Source& source,
                   const Communicator& comm) {
  if (!outputs.empty()) check_outputs(outputs, source.layout().files(), comm);
}

void check_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs,
                   const Communicator& comm) {
  agree_on_failure(comm, [&] {
    if (comm.rank() != 0) return;
    io::refuse_shared_destination(outputs);
    for (const std::string& output : outputs) {
      const io::Staged trial(output, io::Staged::Kind::file);
      io::refuse_overwriting(output, inputs);
    }
  });
}

void check_ignored_columns(std::span<const ReadOptions> options, std::span<const Source> sources,
                           std::span<const std::string> also_ignored) {
  std::set ignored(also_ignored.begin(), also_ignored.end());
  for (const Source& source : sources) {
    ignored.insert(source.layout().ignored.begin(), source.layout().ignored.end());
  }
  for (const ReadOptions& read : options) {
    for (const std::string& name : read.ignore_columns) {
      if (ignored.contains(folded(name))) continue;
      throw InputError(fmt::format(
          "--ignore-columns names {}, which is a column of no dataset; check its spelling",
          shown(name)));
    }
  }
}

}  // namespace otdist::catalog
