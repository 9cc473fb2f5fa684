#include "io/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/clues.hpp"
#include "io/scope.hpp"
#include "io/shards.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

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
    const Arrays one_per_row = unused([&](const Array& array) {
      return !has_usual_name(Role::weights, array.name()) && !array.shape.empty() &&
             product_of(array.shape) == features.rows() &&
             std::ranges::max(array.shape) == features.rows();
    });
    guess_labels(scope_.near(features, one_per_row));
  }

  /// From `candidates` whose names do not tell.
  void guess_labels(const Arrays& candidates) {
    labels_ = sole_labels(candidates);
    try {
      if (labels_ != nullptr && nearly_all_differ(file_, *labels_)) labels_ = nullptr;
    } catch (const InputError&) {
      if (options_.need_labels) throw;
      labels_ = nullptr;
    }
  }

  [[nodiscard]] const Array* feature_array() const {
    Arrays found = shallowest(unused([](const Array& array) {
      return array.type.is_number() && has_usual_name(Role::features, array.name());
    }));
    // Matrices first; then columns such as (n, 1); then plain lists of numbers.
    for (int pass = 0; pass < 3 && found.empty(); ++pass) {
      found = unused([&](const Array& array) {
        const std::array fits{long_axes(array.shape).size() >= 2, array.shape.size() >= 2,
                              array.shape.size() == 1};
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
    if (!text.empty()) refuse_text(file_, *text.front());
    refuse_row_counters(file_, features_);
  }

  /// Where labels play no part, columns that might be labels are taken out of `text`.
  void label_by_text(Arrays& text) {
    Arrays words = text;
    std::erase_if(words, [&](const Array* column) { return looks_like_amounts(file_, *column); });
    guess_labels(words);
    if (options_.need_labels) return;
    for (const Array* column : words) std::erase(text, column);
  }

  File& file_;
  const ReadOptions& options_;
  Scope scope_;
  Arrays features_;
  const Array* labels_ = nullptr;
  const Array* weights_ = nullptr;
};

}  // namespace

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
