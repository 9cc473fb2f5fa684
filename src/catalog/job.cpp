#include "catalog/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "catalog/file_checks.hpp"
#include "catalog/report.hpp"
#include "otdist/error.hpp"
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

/// A dataset whose size is known, and whose rows may not have been read.
class Opened {
 public:
  /// Collective, as are `shape` and `read`.
  Opened(const Input& input, const ReadOptions& options, std::span<const std::string> outputs,
         const Context& context)
      : input_(input), context_(context) {
    if (const auto* path = std::get_if<std::string>(&input))
      source_.emplace(*path, options, context);
    if (const auto* source = std::get_if<Source>(&input)) source_ = *source;
    if (source_) check_outputs(outputs, *source_, context.comm);
  }

  [[nodiscard]] Shape shape() const {
    if (source_) return source_->shape();
    const Features& own = std::get<Dataset>(input_).features;
    const auto most = [&](std::size_t n) { return all_max(context_.comm, n); };
    const bool doubles = most(own.values.index()) != 0;
    return {static_cast<std::int64_t>(all_sum(context_.comm, own.rows)),
            static_cast<std::int64_t>(most(own.width)), doubles ? 8 : 4};
  }

  [[nodiscard]] Dataset read() const {
    return source_ ? source_->read(context_) : std::get<Dataset>(input_);
  }

  [[nodiscard]] const std::optional<Source>& source() const { return source_; }

 private:
  const Input& input_;
  const Context& context_;
  std::optional<Source> source_;
};

/// Collective.
std::array<Dataset, 2> read_both(const Job& job, const Input& a, const Input& b,
                                 std::span<const std::string> outputs, Run& run) {
  const Run::Phase phase(run, "read");
  const Opened first(a, job.read[0], outputs, run.context());
  const Opened second(b, job.read[1], outputs, run.context());
  std::vector<Source> sources;
  for (const Opened* opened : {&first, &second}) {
    if (opened->source()) sources.push_back(*opened->source());
  }
  check_ignored_columns(job.read, sources, job.ignored_in_memory);
  const Shape shape_a = first.shape();
  check_memory(job, shape_a, second.shape(), run.context());
  return {first.read(), second.read()};
}

void check_finite(const Result& result) {
  for (const auto& [name, field] : kResultFields) {
    if (std::isfinite((result.*field).value_or(0))) continue;
    throw InputError(fmt::format(
        "the {} is beyond the range of float64; scale the features down, or lower --p", name));
  }
}

}  // namespace

Result compare_sources(const Job& job, const Input& a, const Input& b, const Context& context,
                       std::span<const std::string> outputs) {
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
