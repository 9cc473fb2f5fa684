#include "io/surveyor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "io/formats/formats.hpp"
#include "io/shards.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

using Names = std::vector<std::string>;
using Axes = std::vector<std::size_t>;

LabelForm form_of(const Array& labels) {
  using Kind = ValueType::Kind;
  if (labels.untyped || (labels.type.kind == Kind::unsigned_integer && labels.type.bytes == 8)) {
    return LabelForm::untyped;
  }
  if (labels.type.kind == Kind::text) return LabelForm::text;
  return labels.type.kind == Kind::real ? LabelForm::reals : LabelForm::integers;
}

bool is_vacant(const File& file) {
  const auto is_auxiliary = [](const Array& array) { return array.auxiliary; };
  return !std::ranges::all_of(file.arrays(), is_auxiliary) &&
         std::ranges::all_of(file.arrays(), [](const Array& array) {
           return array.auxiliary || (!array.shape.empty() && array.rows() == 0);
         });
}

}  // namespace

void Surveyor::make_plan(const std::string& source) {
  Shards shards = find_shards(source);
  plan.paths = std::move(shards.paths);
  plan.inside = std::move(shards.inside);
  for (const std::string& path : plan.paths) {
    if (plan_from(*open_file(path))) return;
  }
  refuse(source, "has no rows; check the program that wrote it");
}

bool Surveyor::plan_from(File& file) {
  if (is_vacant(file)) return false;
  decide(file);
  const Array* labels = file.find(plan.keys.labels);
  if (labels != nullptr && labels->rows() > 1) plan.one_hot_width = labels->width();
  plan.first = inspect(file);
  return plan.first.rows > 0;
}

Shard Surveyor::inspect(File& file) const {
  Shard shard{.path = file.path()};
  if (is_vacant(file)) return shard;
  if (role_ == Role::features) {
    inspect_features(file, shard);
    if (shard.rows == 0) return shard;
  } else {
    const Array& array =
        require(file, role_ == Role::labels ? plan.keys.labels : plan.keys.weights);
    shard.rows = lies_flat(array, array.width()) ? array.width() : array.rows();
  }
  if (!plan.keys.weights.empty()) {
    inspect_per_row(Role::weights, file, plan.keys.weights, shard.rows);
  }
  try {
    if (!plan.keys.labels.empty()) {
      shard.label_form = inspect_per_row(Role::labels, file, plan.keys.labels, shard.rows);
    }
  } catch (const InputError&) {
    if (options_.need_labels || !options_.labels.empty()) throw;
  }
  shard.bookmarks = file.bookmarks();
  shard.linked_files = file.linked_files();
  return shard;
}

void Surveyor::decide(File& file) {
  if (role_ != Role::features) {
    (role_ == Role::labels ? plan.keys.labels : plan.keys.weights) =
        choose_for(role_, file, plan.inside);
    return;
  }
  plan.keys = choose(file, plan.inside, options_);
  plan.first.path = file.path();
  plan.row_shape = row_shape_in(file);
  plan.column_names = column_names_in(file);
  for (const std::string& name : options_.ignore_columns) {
    const auto is_it = [&](const Array& array) {
      return array.is_column && folded(array.name()) == folded(name);
    };
    if (std::ranges::any_of(file.arrays(), is_it)) plan.ignored.push_back(folded(name));
  }
  plan.common_keys = keys_to_agree_on(file, plan.inside, options_);
  plan.model = file.model(require(file, plan.keys.features.front()));
}

const Array& Surveyor::require(const File& file, const std::string& key) const {
  const Array* array = file.find(key);
  if (array == nullptr) refuse_unlike(file, "has no " + shown(key), "has");
  return *array;
}

void Surveyor::refuse_unlike(const File& file, const std::string& here,
                             const std::string& there) const {
  refuse(file.path(), fmt::format("{}, but {} {}; the shards of a dataset must agree, so move "
                                  "this file away or write it again",
                                  here, plan.first.path, there));
}

Axes Surveyor::row_shape_in(const File& file) const {
  const auto first = require(file, plan.keys.features.front()).row_shape();
  if (plan.keys.features.size() == 1 && !first.empty()) return {first.begin(), first.end()};
  std::size_t width = 0;
  for (const std::string& key : plan.keys.features) width += require(file, key).width();
  return {width};
}

Names Surveyor::column_names_in(File& file) const {
  const Array& first = require(file, plan.keys.features.front());
  if (!first.is_column) {
    return plan.keys.features.size() == 1 ? file.column_names(first) : Names();
  }
  if (!file.keys_are_names() || row_shape_in(file) != Axes{plan.keys.features.size()}) return {};
  Names names;
  for (const std::string& key : plan.keys.features) names.emplace_back(require(file, key).name());
  return names;
}

void Surveyor::inspect_features(File& file, Shard& shard) const {
  const Array& first = require(file, plan.keys.features.front());
  shard.rows = first.rows();
  shard.feature_type = first.type;
  for (const std::string& key : plan.keys.features) {
    const Array& array = require(file, key);
    file.check(array);
    if (array.rows() != shard.rows) {
      refuse(file.path(), fmt::format("{} has {} rows but {} has {}; name features of one length",
                                      shown(key), array.rows(), shown(first.key), shard.rows));
    }
    if (shard.rows > 0 && (array.width() == 0 || !(array.type.is_number() || array.untyped))) {
      refuse(file.path(), shown(key) + " holds no numbers; name others with --features");
    }
    if (!array.type.fits_float()) shard.feature_type = array.untyped ? ValueType() : array.type;
  }
  if (shard.rows > 0 && file.path() != plan.first.path) compare_with_first(file, first);
}

void Surveyor::compare_with_first(File& file, const Array& features) const {
  const auto rows_of = [](const Axes& shape) {
    return fmt::format("has rows of {} values", fmt::join(shape, "x"));
  };
  const Axes shape = row_shape_in(file);
  const bool images = long_axes(shape).size() > 1 && long_axes(plan.row_shape).size() > 1;
  if (product_of(shape) != product_of(plan.row_shape) ||
      (images && long_axes(shape) != long_axes(plan.row_shape))) {
    refuse_unlike(file, rows_of(shape), rows_of(plan.row_shape));
  }
  Names extra;
  std::ranges::set_difference(keys_to_agree_on(file, plan.inside, options_), plan.common_keys,
                              std::back_inserter(extra));
  if (!extra.empty()) refuse_unlike(file, "has " + quoted_list(extra), "has not");
  if (const Names names = column_names_in(file);
      !std::ranges::equal(names, plan.column_names, {}, folded, folded)) {
    refuse_unlike(file, "names its columns " + quoted_list(names), quoted_list(plan.column_names));
  }
  if (const std::string model = file.model(features); model != plan.model) {
    refuse_unlike(file, "names the model " + shown(model), "names " + shown(plan.model));
  }
}

LabelForm Surveyor::inspect_per_row(Role role, File& file, const std::string& key,
                                    std::size_t rows) const {
  const Array& array = require(file, key);
  file.check(array);
  const bool flat = lies_flat(array, rows);
  if (const std::size_t count = flat ? array.width() : array.rows(); count != rows) {
    refuse(file.path(), fmt::format("has {} {} in {} for {} rows of features; give one per row",
                                    count, name_of(role), shown(key), rows));
  }
  const bool numeric = array.type.is_number() || array.untyped;
  const bool one_hot = role == Role::labels && array.type.is_number() && !flat &&
                       array.width() > 1 && long_axes(array.shape).size() <= 2;
  // Classes are then known by position, which shifts where a shard lacks one.
  if (one_hot && plan.one_hot_width > 1 && array.width() != plan.one_hot_width) {
    refuse_unlike(file, fmt::format("has one-hot labels of {} classes", array.width()),
                  fmt::format("of {}", plan.one_hot_width));
  }
  if (one_hot) return LabelForm::integers;
  if ((!flat && array.width() != 1) || (role == Role::weights && !numeric)) {
    refuse(file.path(), fmt::format("{} is {} of shape {}, not {} with one value per row; name "
                                    "others with --{}",
                                    shown(key), array.type.name(), fmt::join(array.shape, "x"),
                                    name_of(role), name_of(role)));
  }
  return form_of(array);
}

}  // namespace otdist::io
