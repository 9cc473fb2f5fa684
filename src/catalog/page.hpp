#pragma once

#include <string>

#include "catalog/report.hpp"
#include "otdist/communicator.hpp"

// The report: one HTML page that needs nothing else. It is the files in page/, with the answer's
// JSON inside. `command` is what the user typed, and may be empty.
namespace otdist::catalog {

void declare_report(Binder& bind, std::string& path);

/// For the JSON of a `matrix`, `rank` or `study`.
std::string page_text(const Json& answer, const std::string& command);

/// Collective. For one run and its `json_text`, with a digest of its details if it has any.
void write_page(const std::string& path, const Result& result, const std::string& json,
                const std::string& command, const Communicator& comm);

}  // namespace otdist::catalog
