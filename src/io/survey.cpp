#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "io/choice.hpp"
#include "io/formats/formats.hpp"
#include "io/layout.hpp"
#include "io/shards.hpp"
#include "io/text.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/wire.hpp"

namespace otdist::io {
namespace {

using Names = std::vector<std::string>;
using Axes = std::vector<std::size_t>;

/// What the first shard with rows decides, and all others must agree with.
struct Plan {
  Names paths;
  std::string inside;
  Shard first;
  Choice keys;
  Axes row_shape;
  Names column_names;
  Names common_keys;
  Names ignored;  ///< Of a table's columns, folded.
  std::string model;
  std::size_t one_hot_width = 0;

  auto fields() {
    return std::tie(paths, inside, first, keys.features, keys.labels, keys.weights,
                    keys.labels_elsewhere, keys.weights_elsewhere, row_shape, column_names,
                    common_keys, ignored, model, one_hot_width);
  }
};

Axes long_axes(Axes shape) {
  std::erase(shape, 1);
  return shape;
}

LabelForm form_of(const Array& labels) {
  using Kind = ValueType::Kind;
  if (labels.untyped || (labels.type.kind == Kind::unsigned_integer && labels.type.bytes == 8)) {
    return LabelForm::untyped;
  }
  if (labels.type.kind == Kind::text) return LabelForm::text;
  return labels.type.kind == Kind::real ? LabelForm::reals : LabelForm::integers;
}

/// Looks at the files of one series on behalf of `role`: features, or a role with files of its own.
class Surveyor {
 public:
  Surveyor(Role role, const ReadOptions& options) : role_(role), options_(options) {}

  Plan plan;

  void make_plan(const std::string& source) {
    Shards shards = find_shards(source);
    plan.paths = std::move(shards.paths);
    plan.inside = std::move(shards.inside);
    for (const std::string& path : plan.paths) {
      if (plan_from(*open_file(path))) return;
    }
    refuse(source, "has no rows; check the program that wrote it");
  }

  /// Returns whether `file` has rows.
  bool plan_from(File& file) {
    if (is_vacant(file)) return false;
    decide(file);
    const Array* labels = file.find(plan.keys.labels);
    if (labels != nullptr && labels->rows() > 1) plan.one_hot_width = labels->width();
    plan.first = inspect(file);
    return plan.first.rows > 0;
  }

  [[nodiscard]] Shard inspect(File& file) const {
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
    return shard;
  }

 private:
  static bool is_vacant(const File& file) {
    const auto is_auxiliary = [](const Array& array) { return array.auxiliary; };
    return !std::ranges::all_of(file.arrays(), is_auxiliary) &&
           std::ranges::all_of(file.arrays(), [](const Array& array) {
             return array.auxiliary || (!array.shape.empty() && array.rows() == 0);
           });
  }

  void decide(File& file) {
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

  [[nodiscard]] const Array& require(const File& file, const std::string& key) const {
    const Array* array = file.find(key);
    if (array == nullptr) refuse_unlike(file, "has no " + shown(key), "has");
    return *array;
  }

  [[noreturn]] void refuse_unlike(const File& file, const std::string& here,
                                  const std::string& there) const {
    refuse(file.path(), fmt::format("{}, but {} {}; the shards of a dataset must agree, so move "
                                    "this file away or write it again",
                                    here, plan.first.path, there));
  }

  [[nodiscard]] Axes row_shape_in(const File& file) const {
    const auto first = require(file, plan.keys.features.front()).row_shape();
    if (plan.keys.features.size() == 1 && !first.empty()) return {first.begin(), first.end()};
    std::size_t width = 0;
    for (const std::string& key : plan.keys.features) width += require(file, key).width();
    return {width};
  }

  [[nodiscard]] Names column_names_in(File& file) const {
    const Array& first = require(file, plan.keys.features.front());
    if (!first.is_column) {
      return plan.keys.features.size() == 1 ? file.column_names(first) : Names();
    }
    if (!file.keys_are_names() || row_shape_in(file) != Axes{plan.keys.features.size()}) return {};
    Names names;
    for (const std::string& key : plan.keys.features) names.emplace_back(require(file, key).name());
    return names;
  }

  void inspect_features(File& file, Shard& shard) const {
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

  void compare_with_first(File& file, const Array& features) const {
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
      refuse_unlike(file, "names its columns " + quoted_list(names),
                    quoted_list(plan.column_names));
    }
    if (const std::string model = file.model(features); model != plan.model) {
      refuse_unlike(file, "names the model " + shown(model), "names " + shown(plan.model));
    }
  }

  LabelForm inspect_per_row(Role role, File& file, const std::string& key, std::size_t rows) const {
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

  Role role_;
  const ReadOptions& options_;
};

/// Collective.
Series survey_series(Surveyor& surveyor, const std::string& source, const Communicator& comm) {
  std::vector<Plan> mine;
  agree_on_failure(comm, [&] {
    if (comm.rank() != 0) return;
    surveyor.make_plan(source);
    mine.push_back(std::move(surveyor.plan));
  });
  surveyor.plan = std::move(wire::all_join(comm, std::move(mine)).front());
  const Plan& plan = surveyor.plan;
  std::vector<Shard> shards;
  agree_on_failure(comm, [&] {
    const Range share = even_share(plan.paths.size(), static_cast<std::size_t>(comm.rank()),
                                   static_cast<std::size_t>(comm.size()));
    for (const std::string& path : std::span(plan.paths).subspan(share.begin, share.size())) {
      shards.push_back(path == plan.first.path ? plan.first : surveyor.inspect(*open_file(path)));
    }
  });
  Series series{source, plan.keys.features, plan.keys.labels, plan.keys.weights,
                wire::all_join(comm, std::move(shards))};
  std::size_t rows = 0;
  for (Shard& shard : series.shards) shard.first_row = std::exchange(rows, rows + shard.rows);
  return series;
}

/// The form that holds every shard's labels exactly; `none` if some shard is without.
LabelForm common_form(const Series& series) {
  std::set<LabelForm> forms;
  for (const Shard& shard : series.shards) {
    if (shard.rows > 0) forms.insert(shard.label_form);
  }
  if (forms.size() == 1 || forms.contains(LabelForm::none)) return *forms.begin();
  return forms.contains(LabelForm::text) ? LabelForm::text : LabelForm::untyped;
}

void describe_features(const Series& series, Source::Layout& layout) {
  std::set<std::string> types;
  for (const Shard& shard : series.shards) {
    layout.origin.shards.push_back({shard.path, static_cast<std::int64_t>(shard.first_row)});
    if (shard.rows == 0) continue;
    types.insert(shard.feature_type.name());
    if (!shard.feature_type.fits_float()) layout.shape.value_bytes = sizeof(double);
  }
  layout.stored_type = fmt::format("{}", fmt::join(types, ", "));
  layout.shape.rows = static_cast<std::int64_t>(series.rows());
  layout.shape.width = static_cast<std::int64_t>(product_of(layout.origin.row_shape));
  const Names& keys = series.features;
  layout.origin.features_key = keys.size() <= 8
                                   ? fmt::format("{}", fmt::join(keys, ","))
                                   : fmt::format("{},{},...,{}", keys[0], keys[1], keys.back());
}

/// For named columns within one array. A table's are never chosen in the first place.
void drop_columns(const Names& ignored, Source::Layout& layout) {
  std::set<std::string> dropped;
  for (const std::string& name : ignored) dropped.insert(folded(name));
  Names& names = layout.origin.column_names;
  Names kept;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (dropped.contains(folded(names[k]))) {
      layout.ignored.push_back(folded(names[k]));
      continue;
    }
    kept.push_back(names[k]);
    layout.kept_columns.push_back(k);
  }
  if (kept.size() == names.size()) {
    layout.kept_columns.clear();
    return;
  }
  if (kept.empty()) refuse(layout.origin.source, "--ignore-columns leaves it no features");
  layout.origin.row_shape = {kept.size()};
  names = std::move(kept);
}

/// Collective.
void add_series(Role role, const std::string& source, const ReadOptions& options,
                const Communicator& comm, Source::Layout& layout) {
  Surveyor surveyor(role, options);
  const Series& series = layout.series.emplace_back(survey_series(surveyor, source, comm));
  if (series.rows() != layout.series.front().rows()) {
    const std::size_t rows = layout.series.front().rows();
    refuse(source,
           fmt::format(
               "has {0} {1} for the {2} rows of {3}; give one per row{4}", series.rows(),
               name_of(role), rows, layout.origin.source,
               series.rows() == rows + 1 ? ", and make any header '" + name_of(role) + "'" : ""));
  }
  (role == Role::labels ? layout.origin.labels_key : layout.origin.weights_key) = source;
}

/// Collective.
Source::Layout layout_of(const Series& features, const Plan& plan, const ReadOptions& options,
                         const Communicator& comm) {
  Source::Layout layout{.series = {features},
                        .labels_optional = !options.need_labels && options.labels.empty()};
  Origin& origin = layout.origin;
  origin.source = features.source;
  origin.labels_key = plan.keys.labels;
  origin.weights_key = plan.keys.weights;
  origin.model = plan.model;
  origin.row_shape = plan.row_shape;
  origin.column_names = plan.column_names;
  layout.ignored = plan.ignored;
  drop_columns(options.ignore_columns, layout);
  describe_features(layout.series.front(), layout);
  if (plan.keys.weights_elsewhere) {
    add_series(Role::weights, options.weights, options, comm, layout);
  }
  if (plan.keys.labels_elsewhere) add_series(Role::labels, options.labels, options, comm, layout);
  Series& labelled = plan.keys.labels_elsewhere ? layout.series.back() : layout.series.front();
  layout.label_form = common_form(labelled);
  if (layout.label_form == LabelForm::none) labelled.labels = origin.labels_key = "";
  return layout;
}

}  // namespace

Source::Layout survey(const std::string& source, const ReadOptions& options,
                      const Communicator& comm) {
  Surveyor surveyor(Role::features, options);
  const Series features = survey_series(surveyor, source, comm);
  return layout_of(features, surveyor.plan, options, comm);
}

Source::Layout survey(const std::shared_ptr<File>& arrays, const ReadOptions& options) {
  Surveyor surveyor(Role::features, options);
  if (!surveyor.plan_from(*arrays)) refuse(arrays->path(), "has no rows; give at least one");
  const Plan& plan = surveyor.plan;
  Source::Layout layout = layout_of(
      {arrays->path(), plan.keys.features, plan.keys.labels, plan.keys.weights, {plan.first}}, plan,
      options, {});
  layout.in_memory = arrays;
  return layout;
}

}  // namespace otdist::io
