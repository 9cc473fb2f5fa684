#include "data/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/cluster.hpp"
#include "data/columns.hpp"
#include "data/fingerprint.hpp"
#include "data/intake.hpp"
#include "data/preprocess.hpp"
#include "data/selection.hpp"
#include "otdist/error.hpp"
#include "parallel/checkpoint.hpp"

namespace otdist {
namespace {

constexpr double kSuspiciousVarianceRatio = 100;

/// One dataset on its way to a `Prepared`. Every method is collective.
class Preparation {
 public:
  Preparation(const Dataset& dataset, const std::string& fallback_name,
              const DataOptions::Side& options, LabelUse use, Run& run,
              std::vector<std::string>& notes)
      : intake(run.comm(), dataset, fallback_name),
        options_(options),
        use_(use),
        run_(run),
        notes_(notes) {}

  /// Leaves the checked and measured rows of the wanted classes in `sample`.
  void select(const std::vector<std::size_t>& column_order) {
    check_labels_suffice();
    sample = intake.rows(column_order);
    if (use_ == LabelUse::targets) intake.add_targets(sample);
    if (uses_own_classes()) intake.add_classes(sample);
    if (!options_.classes.empty()) keep_named_classes(sample, options_.classes, name());
    if (!clustered()) apply_min_class_size();
    classes_ = sample.classes.count();
    if (use_ != LabelUse::classes || clustered()) {
      sample.labels.clear();
      sample.classes = {};
    }
    measure_sample(run_.comm(), sample);
    intake.check_features_by(sample);
  }

  /// Clusters and samples the preprocessed rows.
  Prepared finish(std::uint64_t seed, DatasetSummary& summary) {
    if (clustered()) label_by_clusters(seed);
    Prepared prepared{.outer = outer_rows(seed)};
    prepared.all = std::move(sample);
    const Origin& origin = intake.origin();
    summary = {.source = origin.source,
               .features_key = origin.features_key,
               .labels_key = uses_own_labels() ? origin.labels_key : "",
               .weights_key = origin.weights_key,
               .rows_read = static_cast<std::int64_t>(intake.extent().total_rows),
               .rows = static_cast<std::int64_t>(prepared.outer.total_rows),
               .width = static_cast<std::int64_t>(prepared.all.rows.width()),
               .classes = static_cast<std::int64_t>(classes_),
               .classes_dropped = static_cast<std::int64_t>(classes_dropped_),
               .variance = prepared.all.variance};
    return prepared;
  }

  Intake intake;
  Sample sample;

 private:
  [[nodiscard]] const std::string& name() const { return intake.origin().source; }
  [[nodiscard]] bool clustered() const { return options_.cluster.index() != 0; }
  [[nodiscard]] bool uses_own_labels() const { return reads_labels(use_, options_); }
  [[nodiscard]] bool uses_own_classes() const {
    return reads_labels(use_ == LabelUse::targets ? LabelUse::none : use_, options_);
  }

  void check_labels_suffice() const {
    if (clustered() && use_ != LabelUse::classes) {
      throw InputError("--cluster makes classes, and this measure uses none; leave it out");
    }
    if (intake.has_labels() || !uses_own_labels()) return;
    const bool clusters_serve = use_ == LabelUse::classes && options_.classes.empty();
    throw InputError(name() + " has no labels; name them with --labels" +
                     (clusters_serve ? ", or make some with --cluster kmeans:K" : ""));
  }

  void apply_min_class_size() {
    if (options_.min_class_size <= 1) return;
    const auto least = static_cast<std::size_t>(options_.min_class_size);
    classes_dropped_ = drop_small_classes(run_.comm(), sample, least);
    if (sample.classes.count() == 0) {
      throw InputError(
          fmt::format("{} has no class of {} rows or more; lower --min-class-size", name(), least));
    }
    if (classes_dropped_ == 0) return;
    notes_.push_back(fmt::format("{}: --min-class-size {} dropped {} of {} classes.", name(), least,
                                 classes_dropped_, classes_dropped_ + sample.classes.count()));
  }

  void label_by_clusters(std::uint64_t seed) {
    if (intake.has_labels()) notes_.push_back(name() + ": clusters replace its own labels.");
    try {
      notes_.push_back(name() + ": " + cluster(sample, options_.cluster, seed, run_));
    } catch (const InputError& error) {
      throw InputError(name() + ": " + error.what());
    }
    apply_min_class_size();
    if (classes_dropped_ > 0) measure_sample(run_.comm(), sample);
    classes_ = sample.classes.count();
  }

  Sample outer_rows(std::uint64_t seed) {
    Sample outer = sample;
    const auto count = static_cast<std::size_t>(options_.max_samples.value_or(INT64_MAX));
    if (count >= sample.total_rows) return outer;
    keep_random_rows(run_.comm(), outer, count, seed);
    measure_sample(run_.comm(), outer);
    notes_.push_back(fmt::format("{}: --max-samples kept {} of {} rows; the value is the sample's.",
                                 name(), count, sample.total_rows));
    return outer;
  }

  const DataOptions::Side& options_;
  LabelUse use_;
  Run& run_;
  std::vector<std::string>& notes_;
  std::size_t classes_ = 0;
  std::size_t classes_dropped_ = 0;
};

void refuse_different_models(const Origin& a, const Origin& b) {
  if (a.model.empty() || b.model.empty() || a.model == b.model) return;
  throw InputError(fmt::format(
      "{} was embedded by '{}' and {} by '{}', and a distance across two models means nothing; "
      "embed both with one model, or use gromov",
      a.source, a.model, b.source, b.model));
}

void note_unequal_variances(Result& result) {
  const auto& [narrow, wide] =
      std::ranges::minmax(result.datasets[0], result.datasets[1], {}, &DatasetSummary::variance);
  if (narrow.variance == 0 || wide.variance < kSuspiciousVarianceRatio * narrow.variance) return;
  result.notes.push_back(fmt::format(
      "The variance of {} is {:.3g} times that of {}. Check that both use one scale, and not 0 to "
      "255 against 0 to 1.",
      wide.source, wide.variance / narrow.variance, narrow.source));
}

}  // namespace

bool reads_labels(LabelUse use, const DataOptions::Side& options) {
  if (!options.classes.empty()) return true;
  return options.cluster.index() == 0 && (use != LabelUse::none || options.min_class_size > 1);
}

PreparedPair prepare(const Dataset& a, const Dataset& b, const DataOptions& options, Needs needs,
                     Run& run) {
  const Run::Phase phase(run, "prepare");
  PreparedPair pair;
  Preparation first(a, "dataset A", options.a, needs.labels, run, pair.result.notes);
  Preparation second(b, "dataset B", options.b, needs.labels, run, pair.result.notes);
  if (run.checkpoint().active()) {
    run.checkpoint().confirm("dataset A", fingerprint(run.comm(), a));
    run.checkpoint().confirm("dataset B", fingerprint(run.comm(), b));
  }
  std::vector<std::size_t> column_order;
  if (needs.same_width) {
    refuse_different_models(first.intake.origin(), second.intake.origin());
    column_order = match_columns(first.intake.origin(), first.intake.extent().width,
                                 second.intake.origin(), second.intake.extent().width);
  }
  first.select({});
  second.select(column_order);
  preprocess(run.comm(), options.preprocess, first.sample, second.sample);
  pair.a = first.finish(options.seed, pair.result.datasets[0]);
  pair.b = second.finish(options.seed, pair.result.datasets[1]);
  if (run.checkpoint().active()) {
    // Rounding on other ranks could move a row to another cluster.
    run.checkpoint().confirm("a class of A", fingerprint_of_classes(run.comm(), pair.a.all));
    run.checkpoint().confirm("a class of B", fingerprint_of_classes(run.comm(), pair.b.all));
    run.checkpoint().save();  // So that a full disk shows before the work starts.
  }
  note_unequal_variances(pair.result);
  return pair;
}

}  // namespace otdist
