#include <fmt/core.h>

#include "core/buffer.hpp"
#include "core/random.hpp"
#include "io/dataset_output.hpp"
#include "io/file.hpp"
#include "otdist/error.hpp"
#include "otdist/io.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

void check_range(const char* option, std::int64_t value, std::size_t most) {
  if (value >= 1 && std::cmp_less_equal(value, most)) return;
  throw InputError(fmt::format("--{} must be from 1 to {}, not {}", option, most, value));
}

/// Along each axis a class has a centre in (-2, 2) and a standard deviation in (0.5, 1.5).
void draw_row(std::uint64_t seed, std::size_t row, std::size_t label, std::span<float> out) {
  RandomStream of_class(hash_pair(seed, 0), label);
  RandomStream of_row(hash_pair(seed, 1), row);
  for (float& value : out) {
    const double centre = 4 * of_class.uniform() - 2;
    const double deviation = 0.5 + of_class.uniform();
    value = static_cast<float>(centre + deviation * of_row.normal());
  }
}

Dataset draw_rows(const SyntheticData& data, Range rows) {
  const auto width = static_cast<std::size_t>(data.width);
  const auto values = std::make_shared<Buffer<float>>(rows.size() * width);
  std::vector<std::int64_t> labels(rows.size());
  parallel_ranges(
      rows.size(), divide_up(std::size_t{1} << 12, width), [&](Range part, std::size_t) {
        for (std::size_t k = part.begin; k < part.end; ++k) {
          const std::size_t label = (rows.begin + k) % static_cast<std::size_t>(data.classes);
          labels[k] = static_cast<std::int64_t>(label);
          draw_row(data.seed, rows.begin + k, label, {&(*values)[k * width], width});
        }
      });
  return {.features = {values->data(), rows.size(), width, values}, .labels = std::move(labels)};
}

}  // namespace

std::int64_t generate(const SyntheticData& data, const std::string& out, std::int64_t shards,
                      const Context& context) {
  check_range("rows", data.rows, io::kMaxRows);
  check_range("width", data.width, io::kMaxWidth);
  check_range("classes", data.classes, static_cast<std::size_t>(data.rows));
  return io::DatasetOutput(out, shards, {data.rows, data.width}, context)
      .write({.row_shape = {static_cast<std::size_t>(data.width)}},
             [&](Range rows) { return draw_rows(data, rows); });
}

}  // namespace otdist
