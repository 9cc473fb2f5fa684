#include "io/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/scope.hpp"
#include "io/shards.hpp"
#include "io/text.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kSampleRows = 1000;
/// Fewer rows may all differ, or count up, by chance.
constexpr std::size_t kTellingRows = 20;

std::vector<std::string> sample_of(File& file, const Array& array) {
  file.check(array);
  return read_values<std::string>(file, array, {0, std::min(array.rows(), kSampleRows)});
}

/// Such values are names of rows, not of classes.
bool nearly_all_differ(File& file, const Array& array) {
  if (!array.problem.empty() || array.rows() < kTellingRows) return false;
  std::vector<std::string> values = sample_of(file, array);
  std::ranges::sort(values);
  const auto repeats = std::ranges::unique(values).size();
  return 10 * repeats < values.size();
}

/// Text such as "12%", "$3" or "1 250": dropping it, or taking it for labels, would lose a feature.
bool looks_like_amounts(File& file, const Array& column) {
  const std::vector<std::string> values = sample_of(file, column);
  const auto amounts = std::ranges::count_if(values, [](const std::string& value) {
    const std::size_t digit = value.find_first_of("0123456789");
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    return digit != std::string::npos && std::ranges::none_of(value.substr(0, digit), is_letter);
  });
  return 2 * amounts > std::ssize(values);
}

bool holds_truths(File& file, const Array& column) {
  return column.untyped &&
         std::ranges::all_of(sample_of(file, column), [](const std::string& value) {
           return value.empty() || parse_truth(value);
         });
}

/// What FID tools save of a dataset. Its covariance would pass for rows.
void refuse_statistics(const File& file, const Array& features) {
  if (folded(features.name()) != "sigma" || features.rows() != features.width()) return;
  refuse(file.path(), shown(features.key) +
                          " is a covariance, not rows of data; give the features "
                          "that it was computed from");
}

void refuse_row_counters(File& file, const Arrays& columns) {
  const std::size_t rows = columns.front()->rows();
  if (columns.size() < 2 || rows < kTellingRows) return;
  const auto counts = [](const double* values, std::size_t count, std::size_t stride) {
    for (std::size_t row = 1; row < count; ++row) {
      if (values[row * stride] != values[(row - 1) * stride] + 1) return false;
    }
    return true;
  };
  std::vector<double> head(kTellingRows * columns.size());
  for (const Array* column : columns) file.check(*column);
  file.read_all(std::array{Request{columns, head.data()}}, {0, kTellingRows});
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!counts(&head[k], kTellingRows, columns.size())) continue;
    const auto values = read_values<double>(file, *columns[k], {0, std::min(rows, kSampleRows)});
    if (!counts(values.data(), values.size(), 1)) continue;
    refuse(file.path(), fmt::format("column {} only counts the rows; drop it with "
                                    "--ignore-columns, or name the features with --features",
                                    shown(columns[k]->key)));
  }
}

/// A spreadsheet's last row would otherwise pass for a class of its own.
void refuse_totals(File& file, const Array& column) {
  if (column.rows() < 2) return;
  const std::size_t last = column.rows() - 1;
  const std::vector<std::string> earlier = sample_of(file, column);
  const std::string text = read_values<std::string>(file, column, {last, last + 1}).front();
  const std::string word = folded(text);
  if (word != "total" && word != "totals" && word != "grand total" && word != "sum") return;
  if (std::ranges::count(earlier, text) > (last < earlier.size() ? 1 : 0)) return;
  refuse(file.path(),
         fmt::format("{}: {} marks a row of totals; remove it", file.place(last), shown(text)));
}

class Chooser {
 public:
  Chooser(File& file, const std::string& inside, const ReadOptions& options)
      : file_(file), options_(options), scope_(file, inside, options.ignore_columns) {}

  Choice choose() {
    Choice choice;
    labels_ = named(Role::labels, options_.labels, choice.labels_elsewhere);
    weights_ = named(Role::weights, options_.weights, choice.weights_elsewhere);
    features_ = options_.features.empty() ? scope_.addressed() : named_features();
    if (scope_.is_table()) {
      choose_columns();
    } else {
      choose_arrays();
    }
    choice.features = keys_of(features_);
    if (labels_ != nullptr) choice.labels = labels_->key;
    if (weights_ != nullptr) choice.weights = weights_->key;
    return choice;
  }

 private:
  const Array* named(Role role, const std::string& name, bool& elsewhere) const {
    if (name.empty()) return nullptr;
    const Array* array = scope_.find(name);
    elsewhere = array == nullptr && names_files(name);
    if (array == nullptr && !elsewhere) scope_.refuse_unknown(role, name);
    return array;
  }

  [[nodiscard]] Arrays named_features() const {
    if (const Array* array = scope_.find(options_.features)) return {array};
    Arrays arrays;
    for (const std::string& name : pieces_of(options_.features, ",")) {
      arrays.push_back(scope_.find(name));
      if (arrays.back() == nullptr) scope_.refuse_unknown(Role::features, name);
    }
    return arrays;
  }

  /// The arrays that have no role yet and pass `test`.
  [[nodiscard]] Arrays unused(FunctionRef<bool(const Array&)> test) const {
    Arrays taken = features_;
    taken.insert(taken.end(), {labels_, weights_});
    std::ranges::sort(taken);
    return scope_.select([&](const Array& array) {
      return !std::ranges::binary_search(taken, &array) && test(array);
    });
  }

  [[nodiscard]] Arrays unused_named(Role role) const {
    return unused([&](const Array& array) { return has_usual_name(role, array.name()); });
  }

  /// A `y` beside a list `x` is a coordinate, unless that `x` is all the features there are.
  [[nodiscard]] Arrays usual_labels() const {
    Arrays usual = unused_named(Role::labels);
    std::erase_if(usual, [&](const Array* y) {
      if (!y->type.is_number() || folded(y->name()) != "y") return false;
      const Array* x = file_.find(y->key.substr(0, y->key.size() - 1) + "x");
      return x != nullptr && x->shape == y->shape && (y->is_column || features_ != Arrays{x});
    });
    return usual;
  }

  [[nodiscard]] const Array* sole_labels(const Arrays& candidates) const {
    if (candidates.size() > 1 && !options_.need_labels) return nullptr;
    return scope_.sole(Role::labels, candidates);
  }

  void choose_arrays() {
    if (features_.empty()) {
      features_ = {feature_array()};
      refuse_statistics(file_, *features_.front());
    }
    const Array& features = *features_.front();
    if (options_.weights.empty()) {
      weights_ = scope_.sole(Role::weights, scope_.near(features, unused_named(Role::weights)));
    }
    if (!options_.labels.empty()) return;
    if (const Arrays usual = scope_.near(features, usual_labels()); !usual.empty()) {
      labels_ = sole_labels(usual);
      return;
    }
    labels_ = sole_labels(scope_.near(features, unused([&](const Array& array) {
                                        return !has_usual_name(Role::weights, array.name()) &&
                                               !array.shape.empty() &&
                                               product_of(array.shape) == features.rows() &&
                                               std::ranges::max(array.shape) == features.rows();
                                      })));
    if (labels_ != nullptr && nearly_all_differ(file_, *labels_)) labels_ = nullptr;
  }

  [[nodiscard]] const Array* feature_array() const {
    Arrays found = shallowest(unused([](const Array& array) {
      return array.type.is_number() && has_usual_name(Role::features, array.name());
    }));
    // Matrices first; then columns such as (n, 1); then plain lists of numbers.
    for (int pass = 0; pass < 3 && found.empty(); ++pass) {
      found = unused([&](const Array& array) {
        const auto long_axes = std::ranges::count_if(array.shape, [](auto n) { return n != 1; });
        const std::array fits{long_axes >= 2, array.shape.size() >= 2, array.shape.size() == 1};
        return fits.at(pass) && array.type.is_number() &&
               !has_usual_name(Role::labels, array.name()) &&
               !has_usual_name(Role::weights, array.name());
      });
    }
    if (found.empty()) scope_.refuse_absent(Role::features);
    return scope_.sole(Role::features, found);
  }

  void choose_columns() {
    if (options_.weights.empty())
      weights_ = scope_.sole(Role::weights, unused_named(Role::weights));
    const Arrays usual = usual_labels();
    Arrays text = unused([](const Array& column) { return !column.type.is_number(); });
    for (const Array* column : scope_.select([](const Array& a) { return !a.type.is_number(); })) {
      if (column->problem.empty()) refuse_totals(file_, *column);
    }
    // True and False are 1 and 0, unless their column is all there is for labels.
    Arrays truths = text;
    if (options_.labels.empty() && usual.empty() && text.size() == 1) truths.clear();
    std::erase_if(truths, [&](const Array* column) { return !holds_truths(file_, *column); });
    for (const Array* column : truths) std::erase(text, column);
    if (options_.labels.empty() && !usual.empty()) {
      labels_ = scope_.sole(Role::labels, usual);
    } else if (options_.labels.empty()) {
      label_by_text(text);
    }
    if (!features_.empty()) return;
    std::erase(text, labels_);
    features_ = unused([&](const Array& column) {
      return column.type.is_number() || std::ranges::count(truths, &column) > 0;
    });
    if (features_.empty()) scope_.refuse_absent(Role::features);
    if (!text.empty()) refuse_text(*text.front());
    refuse_row_counters(file_, features_);
  }

  /// Where labels play no part, columns that might be labels are taken out of `text`.
  void label_by_text(Arrays& text) {
    Arrays words = text;
    std::erase_if(words, [&](const Array* column) { return looks_like_amounts(file_, *column); });
    labels_ = sole_labels(words);
    if (labels_ != nullptr && nearly_all_differ(file_, *labels_)) labels_ = nullptr;
    if (options_.need_labels) return;
    for (const Array* column : words) std::erase(text, column);
  }

  [[noreturn]] void refuse_text(const Array& column) const {
    const std::vector<std::string> values = sample_of(file_, column);
    const auto word = std::ranges::find_if(values, [](const std::string& value) {
      return !parse_number(value) && !parse_number(value, ',');
    });
    const auto row = static_cast<std::size_t>(word == values.end() ? 0 : word - values.begin());
    refuse(
        file_.path(),
        fmt::format("{}: column {} holds {}, which is not a number; write plain numbers, drop "
                    "the column with --ignore-columns, or name it with --labels",
                    file_.place(row), shown(column.key), shown(values.empty() ? "" : values[row])));
  }

  File& file_;
  const ReadOptions& options_;
  Scope scope_;
  Arrays features_;
  const Array* labels_ = nullptr;
  const Array* weights_ = nullptr;
};

}  // namespace

std::string name_of(Role role) {
  return std::array{"features", "labels", "weights"}.at(static_cast<std::size_t>(role));
}

bool has_usual_name(Role role, std::string_view name) {
  static const std::array<std::vector<std::string>, 3> usual{
      {{"features", "x", "data", "embeddings", "images"},
       {"labels", "label", "y", "target", "targets", "class"},
       {"weights", "sample_weight"}}};
  return std::ranges::count(usual.at(static_cast<std::size_t>(role)), folded(name)) > 0;
}

Choice choose(File& file, const std::string& inside, const ReadOptions& options) {
  return Chooser(file, inside, options).choose();
}

std::string choose_for(Role role, File& file, const std::string& inside) {
  const Scope scope(file, inside, {});
  Arrays found = scope.addressed();
  if (found.empty()) {
    found =
        shallowest(scope.select([&](const Array& a) { return has_usual_name(role, a.name()); }));
  }
  if (found.empty()) found = scope.select([](const Array& array) { return !array.shape.empty(); });
  if (found.empty()) scope.refuse_absent(role);
  if (found.size() > 1) {
    refuse(file.path(), fmt::format("the {0} could be any of {1}; name one, as in --{0} FILE:/KEY",
                                    name_of(role), quoted_list(keys_of(found))));
  }
  return found.front()->key;
}

std::vector<std::string> keys_to_agree_on(const File& file, const std::string& inside,
                                          const ReadOptions& options) {
  const Scope scope(file, inside, options.ignore_columns);
  const bool all = scope.is_table() && options.features.empty();
  std::vector<std::string> keys = keys_of(scope.select([&](const Array& array) {
    return all || (options.weights.empty() && has_usual_name(Role::weights, array.name())) ||
           (options.labels.empty() && options.need_labels &&
            has_usual_name(Role::labels, array.name()));
  }));
  for (std::string& key : keys) key = folded(key);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace otdist::io
