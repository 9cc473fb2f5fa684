#include "catalog/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "otdist/version.hpp"

namespace otdist::catalog {
namespace {

/// "label-weight" gives label_weight, and "no-debias" gives debias.
std::string key_of(std::string_view option) {
  std::string key(option.substr(option.starts_with("no-") ? 3 : 0));
  std::ranges::replace(key, '-', '_');
  return key;
}

Json json_of(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> Json {
        if constexpr (std::is_empty_v<T>) {
          return nullptr;
        } else {
          return held;
        }
      },
      value);
}

Json options_json(const Result& result, const std::vector<Option>& options) {
  Json json = Json::object();
  for (const Option& option : options) {
    if (!option.unmet.empty()) continue;
    const std::vector<std::string> forms = option.forms();
    const std::size_t first = forms.size() - option.values.size();
    for (std::size_t k = 0; k < option.values.size(); ++k) {
      json[key_of(forms[first + k])] = json_of(option.values[k]);
    }
  }
  const auto resolve = [&](const std::string& key, const Value& value) {
    if (json.contains(key) && json[key].is_null()) json[key] = json_of(value);
  };
  for (const auto& [name, value] : result.resolved_options) json[key_of(name)] = value;
  resolve("epsilon", value_of(result.epsilon));
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string suffix = side == 0 ? "_a" : "_b";
    resolve("features" + suffix, value_of(result.datasets[side].features_key));
    resolve("labels" + suffix, value_of(result.datasets[side].labels_key));
    resolve("weights" + suffix, value_of(result.datasets[side].weights_key));
  }
  return json;
}

Json pair_json(const NamedPair& pair) {
  return {{"a", pair.a}, {"b", pair.b}, {"distance", pair.distance}, {"mass", pair.mass}};
}

Json run_json(const RunSummary& run) {
  Json json;
  json["ranks"] = run.ranks;
  json["threads"] = run.threads;
  json["passes"] = run.passes;
  json["iterations"] = run.iterations;
  json["label_pairs_solved"] = run.label_pairs_solved;
  json["seconds"] = Json::object();
  for (const auto& [phase, seconds] : run.seconds) json["seconds"][key_of(phase)] = seconds;
  json["peak_memory"] = run.peak_memory;
  json["bytes_communicated"] = run.bytes_communicated;
  for (const RankSummary& rank : run.per_rank) {
    Json& lists = json["per_rank"];
    lists["cost_entries"].push_back(rank.cost_entries);
    lists["label_pairs"].push_back(rank.label_pairs);
    lists["bytes_sent"].push_back(rank.bytes_sent);
    lists["collectives"].push_back(rank.collectives);
    lists["seconds_in_mpi"].push_back(rank.seconds_in_mpi);
  }
  return json;
}

}  // namespace

Json dataset_json(const DatasetSummary& dataset) {
  Json json;
  json["source"] = dataset.source;
  json["keys"]["features"] = json_of(value_of(dataset.features_key));
  json["keys"]["labels"] = json_of(value_of(dataset.labels_key));
  json["keys"]["weights"] = json_of(value_of(dataset.weights_key));
  json["rows_read"] = dataset.rows_read;
  json["rows"] = dataset.rows;
  json["width"] = dataset.width;
  json["classes"] = dataset.classes;
  json["classes_dropped"] = dataset.classes_dropped;
  json["variance"] = dataset.variance;
  return json;
}

Json to_json(const Result& result, const std::vector<Option>& options) {
  Json json;
  json["measure"] = result.measure;
  json["version"] = version();
  json["converged"] = result.converged;
  for (const auto& [name, field] : kResultFields) {
    if (result.*field) json[std::string(name)] = *(result.*field);
  }
  if (result.closest_classes) json["closest_classes"] = pair_json(*result.closest_classes);
  if (result.farthest_classes) json["farthest_classes"] = pair_json(*result.farthest_classes);
  json["notes"] = result.notes;
  json["options"] = options_json(result, options);
  for (const DatasetSummary& dataset : result.datasets) {
    json["datasets"].push_back(dataset_json(dataset));
  }
  json["run"] = run_json(result.run);
  return json;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string json_text(const Result& result, const std::vector<Option>& options) {
  return json_text(to_json(result, options));
}

}  // namespace otdist::catalog
