#pragma once

#include <string>
#include <vector>

#include "catalog/report.hpp"
#include "otdist/workflows.hpp"

// The workflows' answers as JSON and as CSV.
namespace otdist::catalog {

Json to_json(const Matrix& matrix, const std::vector<Option>& options);
Json to_json(const Ranking& ranking, const std::vector<Option>& options);
Json to_json(const Study& study, const std::vector<Option>& options);

// Numbers read back exactly, and a spreadsheet takes no name for a formula.
std::string csv_text(const Matrix& matrix);
std::string csv_text(const Ranking& ranking);
std::string csv_text(const Study& study);

}  // namespace otdist::catalog
