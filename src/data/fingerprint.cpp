#include "data/fingerprint.hpp"

#include <libdeflate.h>

#include <atomic>

#include "core/random.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

template <class T>
std::uint64_t extended(std::uint64_t hash, const T* values, std::size_t count) {
  return hash_pair(hash, libdeflate_crc32(0, values, count * sizeof(T)));
}

std::uint64_t with_label(std::uint64_t hash, const Labels& labels, std::size_t row) {
  return std::visit(
      [&]<class List>(const List& list) {
        if constexpr (std::is_empty_v<List>) {
          return hash;
        } else if constexpr (std::is_same_v<List, std::vector<std::string>>) {
          return extended(hash, list[row].data(), list[row].size());
        } else {
          return extended(hash, &list[row], 1);
        }
      },
      labels);
}

/// Collective. Each rank's sum may wrap round, which MPI does not promise to do alike.
std::uint64_t total_over_ranks(const Communicator& comm, std::uint64_t sum) {
  const std::vector<std::uint64_t> sums = all_gather(comm, sum);
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace

std::uint64_t fingerprint(const Communicator& comm, const Dataset& dataset) {
  const Features& features = dataset.features;
  const std::size_t first = sum_before(comm, features.rows);
  const auto hash_of = [&](std::size_t row) {
    std::uint64_t hash = std::visit(
        [&](const auto* values) {
          return extended(first + row, values + row * features.width, features.width);
        },
        features.values);
    if (!dataset.weights.empty()) hash = extended(hash, &dataset.weights[row], 1);
    return with_label(hash, dataset.labels, row);
  };
  std::atomic<std::uint64_t> rows = 0;
  parallel_ranges(features.rows, 1024, [&](Range range, std::size_t) {
    std::uint64_t sum = 0;
    for (std::size_t row = range.begin; row < range.end; ++row) sum += hash_of(row);
    rows += sum;
  });
  const Origin& origin = dataset.origin;
  std::uint64_t hash =
      extended(total_over_ranks(comm, rows), origin.row_shape.data(), origin.row_shape.size());
  for (const std::string& name : origin.column_names) {
    hash = extended(hash, name.data(), name.size());
  }
  return hash;
}

std::uint64_t fingerprint_of_classes(const Communicator& comm, const Sample& sample) {
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < sample.labels.size(); ++row) {
    sum += hash_pair(static_cast<std::uint64_t>(sample.input_rows[row]), sample.labels[row]);
  }
  return total_over_ranks(comm, sum);
}

}  // namespace otdist
