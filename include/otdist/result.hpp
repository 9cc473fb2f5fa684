#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "otdist/details.hpp"

namespace otdist {

/// What a measure used of one dataset.
struct DatasetSummary {
  std::string source;
  std::string features_key;
  std::string labels_key;
  std::string weights_key;
  std::int64_t rows_read = 0;
  std::int64_t rows = 0;  ///< After selection and sampling.
  std::int64_t width = 0;
  std::int64_t classes = 0;
  std::int64_t classes_dropped = 0;  ///< By the minimum class size.
  double variance = 0;
};

/// What one rank did.
struct RankSummary {
  std::int64_t cost_entries = 0;  ///< Computed in sweeps, outside the problems within classes.
  std::int64_t label_pairs = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t collectives = 0;
  double seconds_in_mpi = 0;  ///< Most of it is spent waiting for slower ranks.
};

struct RunSummary {
  int ranks = 1;
  int threads = 1;
  std::int64_t passes = 0;  ///< Sweeps over a full cost matrix.
  std::int64_t iterations = 0;
  std::int64_t label_pairs_solved = 0;
  std::vector<std::pair<std::string, double>> seconds;  ///< Per phase, on the slowest rank.
  std::vector<std::int64_t> peak_memory;                ///< Bytes, per rank.
  std::int64_t bytes_communicated = 0;                  ///< Sent, by all ranks together.
  std::vector<RankSummary> per_rank;
};

/// A class of A and a class of B, by name.
struct NamedPair {
  std::string a;
  std::string b;
  double distance = 0;
  double mass = 0;
};

/// The same on every rank, but for `details`. A measure fills the fields that apply to it.
struct Result {
  std::string measure;
  bool converged = true;

  std::optional<double> cost;
  std::optional<double> distance;
  std::optional<double> lower_bound;  ///< Of `cost`.
  std::optional<double> upper_bound;
  std::optional<double> cross_term;
  std::optional<double> linear_cost;
  std::optional<double> feature_cost;  ///< With `label_cost`, the two parts of `linear_cost`.
  std::optional<double> label_cost;
  std::optional<double> scale;
  std::optional<double> epsilon;
  std::optional<double> standard_error;
  std::optional<double> score;
  std::optional<double> domain_difference;
  std::optional<double> task_difference;
  /// Among the class pairs between which the plan moves a fair share of mass.
  std::optional<NamedPair> closest_classes;
  std::optional<NamedPair> farthest_classes;

  /// Defaults that depend on the data, by option name, such as "label-weight".
  std::vector<std::pair<std::string, double>> resolved_options;
  /// What a reader must know to trust the value, a sentence each.
  std::vector<std::string> notes;
  std::array<DatasetSummary, 2> datasets;
  RunSummary run;
  /// Null unless `Context::details` asked for them, and the measure has any.
  std::shared_ptr<const Details> details;
};

}  // namespace otdist
