#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "otdist/context.hpp"
#include "otdist/dataset.hpp"

namespace otdist {

struct ReadOptions {
  /// Each names a key, a column or another file. Empty: found by its usual names.
  std::string features;
  std::string labels;
  std::string weights;
  std::vector<std::string> ignore_columns;
  /// False where labels play no part: unclear ones are then left out, not refused.
  bool need_labels = true;
};

/// The size of a whole dataset in memory.
struct Shape {
  std::int64_t rows = 0;
  std::int64_t width = 0;
  int value_bytes = 4;  ///< 4 where float32 holds every stored value exactly, else 8.
};

/// A stored dataset whose layout is known and whose rows are not yet read.
class Source {
 public:
  struct Layout;

  /// Collective.
  Source(const std::string& source, const ReadOptions& options = {}, const Context& context = {});

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] const Origin& origin() const;

  /// Collective. Each rank reads its own even share of the rows.
  [[nodiscard]] Dataset read(const Context& context = {}) const;

 private:
  std::shared_ptr<const Layout> layout_;
};

}  // namespace otdist
