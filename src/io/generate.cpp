#include "core/buffer.hpp"
#include "core/option_range.hpp"
#include "core/random.hpp"
#include "io/dataset_output.hpp"
#include "io/file.hpp"
#include "otdist/io.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// `row` counts distinct rows.
std::size_t label_of(const SyntheticData& data, std::size_t row) {
  const auto rows =
      divide_up(static_cast<std::size_t>(data.rows), static_cast<std::size_t>(data.copies));
  const auto classes = static_cast<std::size_t>(data.classes);
  const auto dominant_before = [&](std::size_t end) {
    return static_cast<std::size_t>(data.dominant_share * static_cast<double>(end));
  };
  if (data.sorted) {
    const std::size_t dominant = dominant_before(rows);
    if (row < dominant) return 0;
    return static_cast<std::size_t>(static_cast<long double>(row - dominant) * classes /
                                    (rows - dominant));
  }
  return dominant_before(row + 1) > dominant_before(row) ? 0
                                                         : (row - dominant_before(row)) % classes;
}

/// Along each axis a class has a standard deviation in (0.5, 1.5).
void draw_row(const SyntheticData& data, std::size_t row, std::size_t label, std::span<float> out) {
  RandomStream of_class(hash_pair(data.seed, 0), label);
  RandomStream of_row(hash_pair(data.seed, 1), row);
  for (float& value : out) {
    const double centre = data.separation * (2 * of_class.uniform() - 1);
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
          const std::size_t row = (rows.begin + k) / static_cast<std::size_t>(data.copies);
          const std::size_t label = label_of(data, row);
          labels[k] = static_cast<std::int64_t>(label);
          draw_row(data, row, label, {&(*values)[k * width], width});
        }
      });
  return {.features = {values->data(), rows.size(), width, values}, .labels = std::move(labels)};
}

}  // namespace

std::int64_t generate(const SyntheticData& data, const std::string& out, std::int64_t shards,
                      const Context& context) {
  check_range("rows", data.rows, 1, io::kMaxRows);
  check_range("width", data.width, 1, io::kMaxWidth);
  check_range("copies", data.copies, 1, data.rows);
  check_range("classes", data.classes, 1, data.rows / data.copies);
  check_range("separation", data.separation, 0, 1e30);
  check_range("dominant-share", data.dominant_share, 0, 1);
  return io::DatasetOutput(out, shards, {data.rows, data.width}, context)
      .write({.row_shape = {static_cast<std::size_t>(data.width)}},
             [&](Range rows) { return draw_rows(data, rows); });
}

}  // namespace otdist
