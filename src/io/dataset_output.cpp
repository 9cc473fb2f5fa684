#include "io/dataset_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/option_range.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/plain_file.hpp"
#include "io/hdf5/writer.hpp"
#include "io/shards.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBatchBytes = std::size_t{32} << 20;
constexpr double kShardBytes = 256 << 20;
/// Room for a row's label and weight.
constexpr std::size_t kRowOverhead = 64;

bool is_our_shard(const fs::path& path) {
  if (!path.filename().string().starts_with("part-") || path.extension() != ".h5") return false;
  try {
    const hdf5::PlainFile file(open_plain(path.string()));
    return file.text_attribute("", hdf5::kProducerAttribute) == hdf5::kProducer;
  } catch (const InputError&) {
    return false;
  }
}

/// Only an earlier output is ever replaced.
void refuse_foreign_files(const std::string& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (is_our_shard(entry->path())) continue;
    refuse(folder, fmt::format("already holds {}; name a new or empty folder",
                               shown(entry->path().filename().string())));
  }
  if (error) refuse(folder, "cannot be listed (" + error.message() + "); name another folder");
}

/// Writes `batch`, which is at `first_row` of the `rows` in a file. The first one makes the arrays.
void append(hdf5::Writer& writer, const Dataset& batch, std::size_t first_row, std::size_t rows,
            std::vector<std::size_t> shape) {
  shape.insert(shape.begin(), rows);
  const auto put = [&]<class T>(const char* key, const T* values,
                                const std::vector<std::size_t>& axes) {
    if (first_row == 0) writer.create<T>(key, axes);
    writer.write<T>(key, first_row,
                    {values, batch.features.rows * product_of(std::span(axes).subspan(1))});
  };
  std::visit([&](const auto* values) { put("features", values, shape); }, batch.features.values);
  std::visit(
      [&]<class List>(const List& labels) {
        if constexpr (!std::is_empty_v<List>) put("labels", labels.data(), {rows});
      },
      batch.labels);
  if (!batch.weights.empty()) put("weights", batch.weights.data(), {rows});
}

}  // namespace

void in_batches(Range rows, Shape shape, std::string_view phase, const Context& context,
                FunctionRef<void(Range)> body) {
  const std::size_t bytes =
      context.memory == 0 ? kBatchBytes : std::min(kBatchBytes, context.memory / 4 + 1);
  const std::size_t step =
      divide_up(bytes, static_cast<std::size_t>(shape.width * shape.value_bytes) + kRowOverhead);
  in_steps(rows, step, [&](Range batch) {
    if (context.stop_requested && context.stop_requested()) throw Stopped("stopped on request");
    if (context.on_progress && context.comm.rank() == 0) {
      // Rank 0 has the first rows, and an even share of them.
      const double done = static_cast<double>(batch.begin) * context.comm.size();
      context.on_progress({phase, std::min(1.0, done / static_cast<double>(shape.rows))});
    }
    body(batch);
  });
}

DatasetOutput::DatasetOutput(std::string out, std::int64_t shards, Shape shape,
                             const Context& context)
    : out_(std::move(out)),
      shape_(shape),
      context_(context),
      is_folder_(shards > 1 || !(out_.ends_with(".h5") || out_.ends_with(".hdf5"))),
      shards_(static_cast<std::size_t>(shards)) {
  if (shards != 0) check_range("shards", shards, 1, kMaxShards);
  const double bytes =
      static_cast<double>(shape.rows) * static_cast<double>(shape.width * shape.value_bytes);
  if (shards == 0) {
    shards_ = is_folder_
                  ? static_cast<std::size_t>(std::min<double>(1 + bytes / kShardBytes, kMaxShards))
                  : 1;
  }
  agree_on_failure(context.comm, [&] {
    if (context.comm.rank() != 0) return;
    if (is_folder_) refuse_foreign_files(out_);
    staged_path_ =
        staged_.emplace(out_, is_folder_ ? Staged::Kind::folder : Staged::Kind::file).path();
    std::error_code unknown;
    const auto free = static_cast<double>(fs::space(staged_path_, unknown).available);
    if (bytes > free && free > 0) {
      refuse(out_,
             fmt::format("needs {:.3g} GB, and its disk has {:.3g} GB free; write it elsewhere",
                         bytes / 1e9, free / 1e9));
    }
  });
  broadcast(context.comm, staged_path_);
}

std::int64_t DatasetOutput::write(const Origin& origin, FunctionRef<Dataset(Range)> produce) {
  const Communicator& comm = context_.comm;
  const auto ranks = static_cast<std::size_t>(comm.size());
  const auto rank = static_cast<std::size_t>(comm.rank());
  agree_on_failure(comm, [&] {
    // Rounded up, so that rank 0, which reports progress, always has a shard.
    const Range mine{divide_up(shards_ * rank, ranks), divide_up(shards_ * (rank + 1), ranks)};
    for (std::size_t shard = mine.begin; shard < mine.end; ++shard)
      write_shard(shard, origin, produce);
    if (!is_folder_) return;
    parallel_for(mine.size(),
                 [&](std::size_t k, std::size_t) { flush_to_disk(path_of(mine.begin + k)); });
  });
  agree_on_failure(comm, [&] {
    if (!staged_) return;
    if (is_folder_) refuse_foreign_files(out_);
    staged_->commit();
  });
  return static_cast<std::int64_t>(shards_);
}

std::string DatasetOutput::path_of(std::size_t shard) const {
  return is_folder_ ? fmt::format("{}/part-{:05}.h5", staged_path_, shard) : staged_path_;
}

void DatasetOutput::write_shard(std::size_t shard, const Origin& origin,
                                FunctionRef<Dataset(Range)> produce) const {
  const Range rows = even_share(static_cast<std::size_t>(shape_.rows), shard, shards_);
  hdf5::Writer writer(path_of(shard), out_);
  if (!origin.model.empty()) writer.set_attribute(hdf5::kModelAttribute, origin.model);
  if (!origin.column_names.empty()) writer.add(hdf5::kColumnNamesKey, origin.column_names);
  const auto write_batch = [&](Range batch) {
    append(writer, produce(batch), batch.begin - rows.begin, rows.size(), origin.row_shape);
  };
  if (rows.size() == 0) write_batch(rows);
  in_batches(rows, shape_, "writing", context_, write_batch);
  writer.close();
}

}  // namespace otdist::io
