#include "io/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/formats/formats.hpp"
#include "io/surveyor.hpp"
#include "io/text.hpp"
#include "parallel/agreement.hpp"
#include "parallel/wire.hpp"

namespace otdist::io {
namespace {

using Names = std::vector<std::string>;

/// Collective.
Series survey_series(Surveyor& surveyor, const std::string& source, const Communicator& comm) {
  std::vector<ShardPlan> mine;
  agree_on_failure(comm, [&] {
    if (comm.rank() != 0) return;
    surveyor.make_plan(source);
    mine.push_back(std::move(surveyor.plan));
  });
  surveyor.plan = std::move(wire::all_join(comm, std::move(mine)).front());
  const ShardPlan& plan = surveyor.plan;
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
Source::Layout layout_of(const Series& features, const ShardPlan& plan, const ReadOptions& options,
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
  const ShardPlan& plan = surveyor.plan;
  Source::Layout layout = layout_of(
      {arrays->path(), plan.keys.features, plan.keys.labels, plan.keys.weights, {plan.first}}, plan,
      options, {});
  layout.in_memory = arrays;
  return layout;
}

}  // namespace otdist::io
