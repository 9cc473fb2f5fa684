#include "catalog/page.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/staging.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"

namespace otdist::catalog {
namespace {

constexpr std::string_view kTemplate =
#include "page.html.inc"
    ;
constexpr std::string_view kPlaceOfData = "DATA_GOES_HERE";

constexpr std::size_t kRowsShown = 25;
/// Keeps a page to a few megabytes.
constexpr std::size_t kMostClassPairs = 40'000;

struct RowOfNote {
  std::size_t row;
  double potential;
  double cost_share;
  std::int32_t label;
};

/// Keeps the `count` items of the highest `key`, highest first.
template <class T>
void keep_highest(std::vector<T>& items, std::size_t count, double T::* key) {
  const auto end = items.begin() + static_cast<std::ptrdiff_t>(std::min(count, items.size()));
  std::ranges::partial_sort(items, end, std::greater(), key);
  items.erase(end, items.end());
}

/// Collective, and for rank 0. The rows of the highest potential.
Json side_json(const Details::Side& side, const Communicator& comm) {
  const std::size_t first = sum_before(comm, side.potential.size());
  std::vector<RowOfNote> rows;
  for (std::size_t k = 0; k < side.potential.size(); ++k) {
    if (std::isnan(side.potential[k])) continue;
    rows.push_back({first + k, side.potential[k], side.cost_share[k],
                    side.classes.empty() ? -1 : side.row_classes[k]});
  }
  keep_highest(rows, kRowsShown, &RowOfNote::potential);
  rows = join(comm, rows);
  keep_highest(rows, kRowsShown, &RowOfNote::potential);
  Json json = {{"classes", side.classes}, {"rows", Json::array()}};
  for (const auto& [row, potential, cost_share, label] : rows) {
    json["rows"].push_back(Json::array({row, potential, cost_share, label}));
  }
  return json;
}

/// Collective, and for rank 0. Of too many pairs, each class of A keeps its heaviest.
std::vector<ClassPair> pairs_shown(const Details& details, bool all, const Communicator& comm) {
  const std::vector<ClassPair>& pairs = details.class_pairs;
  if (all) return join(comm, pairs);
  const std::size_t each =
      std::max<std::size_t>(kMostClassPairs / details.sides[0].classes.size(), 1);
  std::vector<ClassPair> shown;
  for (auto first = pairs.begin(); first != pairs.end();) {
    const auto end = std::ranges::upper_bound(first, pairs.end(), first->a, {}, &ClassPair::a);
    std::vector<ClassPair> of_class(first, end);
    keep_highest(of_class, each, &ClassPair::mass);
    shown.insert(shown.end(), of_class.begin(), of_class.end());
    first = end;
  }
  return join(comm, shown);
}

/// Collective, and for rank 0.
Json details_json(const Details& details, const Communicator& comm) {
  const bool all = all_sum(comm, details.class_pairs.size()) <= kMostClassPairs;
  Json json = {{"sides", Json::array()},
               {"pairs", Json::array()},
               {"all_pairs", all},
               {"history", Json::array()}};
  for (const Details::Side& side : details.sides) json["sides"].push_back(side_json(side, comm));
  for (const auto& [a, b, mass, distance] : pairs_shown(details, all, comm)) {
    json["pairs"].push_back(Json::array({a, b, mass, distance}));
  }
  for (const auto& [lower, upper] : details.history) {
    json["history"].push_back(Json::array({lower, upper}));
  }
  return json;
}

std::string filled_with(const Json& data) {
  const std::size_t place = kTemplate.find(kPlaceOfData);
  std::string page(kTemplate.substr(0, place));
  // Without a "<", nothing in the data can end the script element that holds it.
  for (const char c : data.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace)) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  return page.append(kTemplate.substr(place + kPlaceOfData.size()));
}

}  // namespace

void declare_report(Binder& bind, std::string& path) {
  bind.value({"report", "FILE", "Write an HTML page with charts, which opens offline"}, path);
}

std::string page_text(const Json& answer, const std::string& command) {
  return filled_with({{"command", command}, {"answer", answer}});
}

void write_page(const std::string& path, const Result& result, const std::string& json,
                const std::string& command, const Communicator& comm) {
  const Json details = result.details ? details_json(*result.details, comm) : Json();
  agree_on_failure(comm, [&] {
    if (comm.rank() != 0) return;
    io::write_text(
        path,
        filled_with({{"command", command}, {"answer", Json::parse(json)}, {"details", details}}));
  });
}

}  // namespace otdist::catalog
