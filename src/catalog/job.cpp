#include "catalog/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "catalog/report.hpp"
#include "core/words.hpp"
#include "io/layout.hpp"
#include "io/staging.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"
#include "parallel/memory.hpp"
#include "parallel/run.hpp"
#include "parallel/threads.hpp"

namespace otdist::catalog {
namespace {

/// Collective.
void check_memory(const Job& job, Shape shape_a, Shape shape_b, const Context& context) {
  const auto threads = static_cast<int>(all_max(context.comm, thread_count()));
  refuse_unless_fits(job.memory_need, shape_a, shape_b, context.comm.size(), threads,
                     memory_budget(context));
}

/// A mistyped name would leave its column among the features.
void check_ignored_columns(const Job& job, const Source& a, const Source& b) {
  for (const ReadOptions& options : job.read) {
    for (const std::string& name : options.ignore_columns) {
      const auto has_it = [&](const Source& source) {
        return std::ranges::count(source.layout().ignored, folded(name)) > 0;
      };
      if (has_it(a) || has_it(b)) continue;
      throw InputError(fmt::format(
          "--ignore-columns names {}, which is no column of {} or {}; check its spelling",
          shown(name), a.origin().source, b.origin().source));
    }
  }
}

/// Collective.
std::array<Dataset, 2> read_both(const Job& job, const std::string& a, const std::string& b,
                                 std::span<const std::string> outputs, Run& run) {
  const Run::Phase phase(run, "read");
  const Source first(a, job.read[0], run.context());
  const Source second(b, job.read[1], run.context());
  check_ignored_columns(job, first, second);
  check_outputs(outputs, first, run.comm());
  check_outputs(outputs, second, run.comm());
  check_memory(job, first.shape(), second.shape(), run.context());
  return {first.read(run.context()), second.read(run.context())};
}

void check_finite(const Result& result) {
  for (const auto& [name, field] : kResultFields) {
    if (std::isfinite((result.*field).value_or(0))) continue;
    throw InputError(fmt::format(
        "the {} is beyond the range of float64; scale the features down, or lower --p", name));
  }
}

}  // namespace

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

Result compare_sources(const Job& job, const std::string& a, const std::string& b,
                       const Context& context, std::span<const std::string> outputs) {
  Run reading(context);
  const std::array<Dataset, 2> datasets = read_both(job, a, b, outputs, reading);
  const RunSummary read = reading.summary();
  Result result = job.compute(datasets[0], datasets[1], context);
  check_finite(result);
  result.run.seconds.insert(result.run.seconds.begin(), read.seconds.begin(), read.seconds.end());
  result.run.bytes_communicated += read.bytes_communicated;
  for (std::size_t k = 0; k < read.per_rank.size(); ++k) {
    RankSummary& rank = result.run.per_rank[k];
    rank.bytes_sent += read.per_rank[k].bytes_sent;
    rank.collectives += read.per_rank[k].collectives;
    rank.seconds_in_mpi += read.per_rank[k].seconds_in_mpi;
  }
  return result;
}

}  // namespace otdist::catalog
