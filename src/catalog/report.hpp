#pragma once

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/binder.hpp"
#include "otdist/result.hpp"

namespace otdist::catalog {

struct ResultField {
  std::string_view name;
  std::optional<double> Result::* member;
};

/// A result's numbers, in the order of reports.
inline constexpr auto kResultFields = std::to_array<ResultField>({
    {"score", &Result::score},
    {"domain_difference", &Result::domain_difference},
    {"task_difference", &Result::task_difference},
    {"distance", &Result::distance},
    {"cost", &Result::cost},
    {"lower_bound", &Result::lower_bound},
    {"upper_bound", &Result::upper_bound},
    {"standard_error", &Result::standard_error},
    {"cross_term", &Result::cross_term},
    {"linear_cost", &Result::linear_cost},
    {"feature_cost", &Result::feature_cost},
    {"label_cost", &Result::label_cost},
    {"scale", &Result::scale},
    {"epsilon", &Result::epsilon},
});

using Json = nlohmann::ordered_json;

Json dataset_json(const DatasetSummary& dataset);

/// `options` are those of the job that gave `result`.
Json to_json(const Result& result, const std::vector<Option>& options);

/// Plain ASCII, whatever the texts in it hold, with numbers that read back exactly.
std::string json_text(const Json& json);
std::string json_text(const Result& result, const std::vector<Option>& options);

}  // namespace otdist::catalog
