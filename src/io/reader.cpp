#include "io/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/buffer.hpp"
#include "io/formats/formats.hpp"
#include "io/labels.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kValuesPerStep = std::size_t{1} << 22;

template <class T>
Destination allocate(Features& features) {
  const auto values = std::make_shared<Buffer<T>>(features.rows * features.width);
  features.values = static_cast<const T*>(values->data());
  features.owner = values;
  return values->data();
}

std::optional<Destination> destination_in(Labels& labels) {
  return std::visit(
      []<class T>(T& values) -> std::optional<Destination> {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return std::nullopt;
        } else {
          return values.data();
        }
      },
      labels);
}

[[noreturn]] void refuse_changed(const File& file) {
  refuse(file.path(), "changed while it was being read; run again once it is complete");
}

const Array& surveyed(const File& file, const std::string& key, const Shard& shard) {
  const Array* array = file.find(key);
  if (array == nullptr || (array->rows() != shard.rows && array->width() != shard.rows)) {
    refuse_changed(file);
  }
  return *array;
}

void read_flat(File& file, const Array& array, Range rows, Destination out) {
  std::visit(
      [&]<class T>(T* values) {
        std::vector<T> all = read_values<T>(file, array, {0, 1});
        std::ranges::move(std::span(all).subspan(rows.begin, rows.size()), values);
      },
      out);
}

template <class T>
void read_columns(File& file, const Array& array, Range rows, std::span<const std::size_t> columns,
                  T* out) {
  const std::size_t width = array.width();
  in_steps(rows, divide_up(kValuesPerStep, width), [&](Range part) {
    const auto values = read_values<T>(file, array, part);
    for (std::size_t at = 0; at < values.size(); at += width) {
      for (const std::size_t column : columns) *out++ = values[at + column];
    }
  });
}

/// The features themselves, where `rows` are all of them and they need no converting.
std::optional<Features> borrowed(const Source::Layout& layout, Range rows) {
  const Series& series = layout.series.front();
  if (!layout.in_memory || rows.size() != series.rows() || series.features.size() != 1 ||
      !layout.kept_columns.empty()) {
    return {};
  }
  return layout.in_memory->lend(*layout.in_memory->find(series.features.front()));
}

/// Only the file knows which line of a table a row is on.
void check_weight_column(File& file, const Array& column, Range rows, const double* weights) {
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (!(weights[k] < 0)) continue;
    refuse(file.path(), fmt::format("{}: the weight in {} is {}; weights must not be negative",
                                    file.place(rows.begin + k), shown(column.key), weights[k]));
  }
}

}  // namespace

/// Where the first of the rows goes, for each role that is wanted.
struct Reader::Targets {
  std::optional<Destination> features;
  std::optional<Destination> labels;
  double* weights = nullptr;

  [[nodiscard]] Targets of(const Series& series, std::size_t row, std::size_t width) const {
    Targets own;
    if (features && !series.features.empty()) own.features = advanced(*features, row * width);
    if (labels && !series.labels.empty()) own.labels = advanced(*labels, row);
    if (weights != nullptr && !series.weights.empty()) own.weights = weights + row;
    return own;
  }
};

Dataset Reader::read(Range rows, Parts parts) {
  const auto width = static_cast<std::size_t>(layout_.shape.width);
  Dataset dataset{.labels = make_labels(layout_.label_form, rows.size())};
  Targets targets{.labels = destination_in(dataset.labels)};
  if (parts == Parts::all) {
    const std::optional<Features> lent = borrowed(layout_, rows);
    dataset.features = lent.value_or(Features{.rows = rows.size(), .width = width});
    if (!lent) {
      targets.features = layout_.shape.value_bytes == sizeof(float)
                             ? allocate<float>(dataset.features)
                             : allocate<double>(dataset.features);
    }
    if (!layout_.origin.weights_key.empty()) dataset.weights.resize(rows.size());
    targets.weights = dataset.weights.data();
  }
  for (std::size_t index = 0; index < layout_.series.size(); ++index) {
    const Series& series = layout_.series[index];
    auto shard = std::ranges::upper_bound(series.shards, rows.begin, {}, &Shard::first_row) - 1;
    for (; shard != series.shards.end() && shard->first_row < rows.end; ++shard) {
      const std::size_t begin = std::max(rows.begin, shard->first_row);
      const std::size_t end = std::min(rows.end, shard->first_row + shard->rows);
      if (begin >= end) continue;
      read_shard(open(index, *shard), series, *shard,
                 {begin - shard->first_row, end - shard->first_row},
                 targets.of(series, begin - rows.begin, width));
    }
  }
  return dataset;
}

void Reader::settle_labels(const Communicator& comm, Labels& labels) const {
  if (any_rank(comm, labels_failed_)) {
    labels = {};
  } else if (layout_.label_form == LabelForm::untyped) {
    narrow(labels, widest_form(comm, narrowest_form(labels)));
  }
}

File& Reader::open(std::size_t series, const Shard& shard) {
  if (layout_.in_memory && series == 0) return *layout_.in_memory;
  std::unique_ptr<File>& file = open_[series];
  if (!file || file->path() != shard.path) file = open_file(shard.path, shard.bookmarks);
  return *file;
}

void Reader::read_shard(File& file, const Series& series, const Shard& shard, Range rows,
                        const Targets& targets) {
  std::vector<Request> requests;
  if (targets.features) {
    Request request{.out = *targets.features};
    std::size_t width = 0;
    for (const std::string& key : series.features) {
      width += request.arrays.emplace_back(&surveyed(file, key, shard))->width();
    }
    if (const auto& kept = layout_.kept_columns; !kept.empty() && width > kept.back()) {
      std::visit([&](auto* out) { read_columns(file, *request.arrays.front(), rows, kept, out); },
                 request.out);
    } else if (std::cmp_equal(width, layout_.shape.width)) {
      requests.push_back(std::move(request));
    } else {
      refuse_changed(file);
    }
  }
  const auto request_per_row = [&](const Array& array, Destination out) {
    if (lies_flat(array, shard.rows)) {
      read_flat(file, array, rows, out);
    } else if (array.width() > 1) {
      read_one_hot(file, array, rows, out);
    } else if (array.is_column) {
      requests.push_back({{&array}, out});
    } else {
      file.read(array, rows, out);
    }
  };
  const auto unless_optional = [&](const auto& step) {
    try {
      step(surveyed(file, series.labels, shard), *targets.labels);
    } catch (const InputError&) {
      if (!layout_.labels_optional) throw;
      labels_failed_ = true;
    }
  };
  if (targets.labels) unless_optional(request_per_row);
  const Array* weights =
      targets.weights != nullptr ? &surveyed(file, series.weights, shard) : nullptr;
  if (weights != nullptr) request_per_row(*weights, targets.weights);
  file.read_all(requests, rows);
  if (weights != nullptr && weights->is_column) {
    check_weight_column(file, *weights, rows, targets.weights);
  }
  if (targets.labels && std::holds_alternative<std::string*>(*targets.labels)) {
    unless_optional([&](const Array& array, Destination labels) {
      check_text_labels(file, array, rows, std::get<std::string*>(labels));
    });
  }
}

}  // namespace otdist::io
