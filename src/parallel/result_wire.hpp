#pragma once

#include <tuple>

#include "otdist/result.hpp"
#include "parallel/wire.hpp"

// Lets `wire` pack a result, without its details.
namespace otdist {

inline auto fields_of(DatasetSummary& d) {
  return std::tie(d.source, d.features_key, d.labels_key, d.weights_key, d.rows_read, d.rows,
                  d.width, d.classes, d.classes_dropped, d.variance);
}

inline auto fields_of(RunSummary& r) {
  return std::tie(r.ranks, r.threads, r.passes, r.iterations, r.label_pairs_solved, r.seconds,
                  r.peak_memory, r.bytes_communicated);
}

inline auto fields_of(NamedPair& p) { return std::tie(p.a, p.b, p.distance, p.mass); }

inline auto fields_of(Result& r) {
  return std::tie(r.measure, r.converged, r.cost, r.distance, r.lower_bound, r.upper_bound,
                  r.cross_term, r.linear_cost, r.feature_cost, r.label_cost, r.scale, r.epsilon,
                  r.standard_error, r.score, r.domain_difference, r.task_difference,
                  r.closest_classes, r.farthest_classes, r.resolved_options, r.notes, r.datasets,
                  r.run);
}

}  // namespace otdist
