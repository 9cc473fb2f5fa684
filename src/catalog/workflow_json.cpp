#include <nlohmann/json.hpp>

#include "catalog/workflow_output.hpp"

namespace otdist::catalog {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// `head`, then what belongs to this one run.
Json with_result(Json head, const Result& result) {
  Json json = to_json(result, {});
  for (const char* shared : {"measure", "version", "options", "datasets", "run"})
    json.erase(shared);
  head.update(json);
  return head;
}

/// The answer's own fields between those that any result starts and ends with.
Json framed(const Json& answer, const Overview& overview, const std::vector<Option>& options) {
  const Json frame = to_json(Result{.measure = overview.measure,
                                    .converged = overview.converged,
                                    .notes = overview.notes,
                                    .run = overview.run},
                             options);
  Json json;
  for (const char* key : {"measure", "version", "converged"}) json[key] = frame[key];
  json["value"] = overview.scores ? "score" : "distance";
  json.update(answer);
  for (const char* key : {"notes", "options", "run"}) json[key] = frame[key];
  return json;
}

Json spread_json(const std::optional<Study::Spread>& spread) {
  if (!spread) return nullptr;
  return {{"mean", spread->mean},
          {"deviation", or_null(spread->deviation)},
          {"values", spread->values}};
}

}  // namespace

Json to_json(const Matrix& matrix, const std::vector<Option>& options) {
  Json json = {{"names", matrix.names}, {"distances", matrix.values}};
  std::vector<const DatasetSummary*> datasets(matrix.names.size());
  for (const auto& [a, b, result] : matrix.pairs) {
    json["pairs"].push_back(with_result({{"a", a}, {"b", b}}, result));
    datasets[a] = &result.datasets.front();
    datasets[b] = &result.datasets.back();
  }
  for (const DatasetSummary* dataset : datasets) json["datasets"].push_back(dataset_json(*dataset));
  return framed(json, matrix.overview, options);
}

Json to_json(const Ranking& ranking, const std::vector<Option>& options) {
  Json json = {{"target", ranking.target}};
  for (const Ranking::Entry& entry : ranking.entries) {
    Json item = with_result({{"source", entry.source}}, entry.result);
    item["interval"] = entry.interval;
    item["tied"] = entry.tied;
    if (entry.at_common_size) item["at_common_size"] = *entry.at_common_size;
    if (entry.accuracy) item["accuracy"] = *entry.accuracy;
    item["dataset"] = dataset_json(entry.result.datasets[0]);
    json["ranking"].push_back(std::move(item));
  }
  json["target_dataset"] = dataset_json(ranking.entries.front().result.datasets[1]);
  if (ranking.common_size) json["common_size"] = *ranking.common_size;
  if (const auto& fit = ranking.fit) {
    json["fit"] = {{"coefficients", fit->coefficients},
                   {"sources", fit->sources},
                   {"r_squared", fit->r_squared},
                   {"rms_error", fit->rms_error},
                   {"held_out_rms_error", or_null(fit->held_out_rms_error)}};
  }
  json = framed(json, ranking.overview, options);
  if (ranking.fit) json["options"]["coefficients"] = ranking.fit->coefficients;
  return json;
}

Json to_json(const Study& study, const std::vector<Option>& options) {
  Json json;
  std::vector<std::int64_t> sizes;
  for (const Study::Size& size : study.sizes) {
    sizes.push_back(size.rows);
    Json item = {{"rows", size.rows}};
    item.update(spread_json(size.between));
    item["noise_floor_a"] = spread_json(size.noise_floor[0]);
    item["noise_floor_b"] = spread_json(size.noise_floor[1]);
    item["classes_lost_a"] = size.classes_lost[0];
    item["classes_lost_b"] = size.classes_lost[1];
    json["sizes"].push_back(std::move(item));
  }
  if (study.test) {
    json["p_value"] = study.test->p_value;
    json["observed"] = study.test->observed;
    json["permuted"] = study.test->permuted;
  }
  for (const Study::Side& side : study.sides) {
    Json dataset = dataset_json(side.dataset);
    dataset["smallest_class"] = side.smallest_class;
    dataset["largest_class"] = side.largest_class;
    json["datasets"].push_back(std::move(dataset));
  }
  json = framed(json, study.overview, options);
  json["options"]["sizes"] = sizes;
  return json;
}

}  // namespace otdist::catalog
