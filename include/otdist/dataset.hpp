#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace otdist {

/// A read-only row-major matrix of floats or doubles. Copies share the values.
struct Features {
  std::variant<const float*, const double*> values;
  std::size_t rows = 0;
  std::size_t width = 0;
  /// Keeps `values` alive. Empty where the caller does.
  std::shared_ptr<const void> owner;

  /// Borrows `values`, which must outlive every copy.
  template <class T>
  static Features view(const T* values, std::size_t rows, std::size_t width) {
    return {values, rows, width, nullptr};
  }

  template <class T>
  static Features own(std::vector<T> values, std::size_t width) {
    auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    return {kept->data(), width == 0 ? 0 : kept->size() / width, width, kept};
  }
};

/// None, or one per row. Doubles name classes if they are whole, and are otherwise the targets
/// of a regression.
using Labels = std::variant<std::monostate, std::vector<std::int64_t>, std::vector<double>,
                            std::vector<std::string>>;

/// Where a dataset came from, for messages and reports. The same on every rank.
struct Origin {
  struct Shard {
    std::string path;
    std::int64_t first_row = 0;
  };

  std::string source;  ///< As the user wrote it.
  std::string features_key;
  std::string labels_key;
  std::string weights_key;
  std::string model;  ///< The embedding model that made the features, where the files name one.
  std::vector<Shard> shards;
  std::vector<std::size_t> row_shape;     ///< The axes that were flattened into a row.
  std::vector<std::string> column_names;  ///< Empty unless the source is a table with a header.
};

/// This rank's rows of a dataset. The whole is the ranks' rows in rank order, and a rank may
/// hold none.
struct Dataset {
  Features features;
  Labels labels;
  std::vector<double> weights;  ///< Empty for equal weights.
  Origin origin;
};

}  // namespace otdist
