#include "catalog/values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "core/words.hpp"

namespace otdist::catalog {
namespace {

/// Also takes a whole number in the notation of reals, such as 1e6.
template <class Integer>
Integer parse_whole(std::string_view text) {
  if (const auto exact = parse_number<Integer>(text)) return *exact;
  const double real = parse_number<double>(text).value_or(NAN);
  if (real != std::trunc(real)) throw NotA{"a whole number"};
  using Limits = std::numeric_limits<Integer>;
  if (real <= static_cast<double>(Limits::min()) - 1 ||
      real >= static_cast<double>(Limits::max())) {
    throw NotA{fmt::format("a whole number from 0 to {}", Limits::max())};
  }
  return static_cast<Integer>(real);
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items(1);
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == ',') {
      items.emplace_back();
      continue;
    }
    if (text.substr(k).starts_with("\\,")) ++k;
    items.back() += text[k];
  }
  return items;
}

Clustering parse_clustering(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string method = folded(text.substr(0, colon));
  std::vector<std::string> numbers;
  if (colon != std::string_view::npos) numbers = split_at_commas(text.substr(colon + 1));
  if (method == "kmeans" && numbers.size() == 1) return KMeans{parse_whole<int>(numbers[0])};
  if (method != "dbscan" || numbers.size() > 2) throw NotA{};
  Dbscan dbscan;
  if (!numbers.empty()) parse(numbers[0], dbscan.radius);
  if (numbers.size() == 2) parse(numbers[1], dbscan.min_points);
  return dbscan;
}

struct Spelling {
  std::string operator()(std::monostate /*none*/) const { return ""; }
  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    return fmt::format("{}", fmt::join(list, ","));
  }
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
};

}  // namespace

void parse(std::string_view text, double& value) {
  value = parse_number<double>(text).value_or(NAN);
  if (!std::isfinite(value)) throw NotA{"a number such as 0.5 or 1e-3"};
}

void parse(std::string_view text, int& value) { value = parse_whole<int>(text); }
void parse(std::string_view text, std::int64_t& value) { value = parse_whole<std::int64_t>(text); }
void parse(std::string_view text, std::uint64_t& value) {
  value = parse_whole<std::uint64_t>(text);
}

void parse(std::string_view text, std::string& value) {
  if (text.empty()) throw NotA{"a name"};
  value = text;
}

void parse(std::string_view text, std::vector<std::string>& value) {
  value = split_at_commas(text);
  std::erase(value, "");
  if (value.empty()) throw NotA{"names separated by commas"};
}

void parse(std::string_view text, std::vector<std::int64_t>& value) {
  value.clear();
  try {
    for (const std::string& item : split_at_commas(text)) parse(item, value.emplace_back());
  } catch (const NotA&) {
    throw NotA{"whole numbers separated by commas"};
  }
}

void parse(std::string_view text, std::array<double, 3>& value) {
  const std::vector<std::string> items = split_at_commas(text);
  if (items.size() != value.size()) throw NotA{"three numbers separated by commas"};
  for (std::size_t k = 0; k < items.size(); ++k) parse(items[k], value[k]);
}

void parse(std::string_view text, Clustering& value) {
  try {
    value = parse_clustering(text);
  } catch (const NotA&) {
    throw NotA{"kmeans:K, dbscan, dbscan:RADIUS or dbscan:RADIUS,MIN"};
  }
}

void parse(std::string_view text, Bytes& value) {
  std::string number = folded(text);
  if (number.ends_with('b')) number.resize(number.size() - (number.ends_with("ib") ? 2 : 1));
  const std::size_t prefix = std::string_view("kmgtp").find(number.empty() ? ' ' : number.back());
  int exponent = 0;
  if (prefix != std::string_view::npos) {
    exponent = 10 * static_cast<int>(prefix + 1);
    number.pop_back();
  }
  const double bytes = std::ldexp(parse_number<double>(number).value_or(NAN), exponent);
  if (std::isnan(bytes) || bytes < 1 || bytes >= 0x1p63) throw NotA{"a size such as 500M or 4G"};
  value.count = static_cast<std::size_t>(bytes);
}

Value value_of(const std::vector<std::string>& value) { return value.empty() ? Value() : value; }

Value value_of(const std::array<double, 3>& value) {
  return std::vector(value.begin(), value.end());
}

Value value_of(const Clustering& value) {
  if (const auto* kmeans = std::get_if<KMeans>(&value)) {
    return fmt::format("kmeans:{}", kmeans->clusters);
  }
  const auto* dbscan = std::get_if<Dbscan>(&value);
  if (dbscan == nullptr) return {};
  std::string text = "dbscan";
  if (dbscan->radius) text += fmt::format(":{}", *dbscan->radius);
  if (dbscan->min_points) text += fmt::format(",{}", *dbscan->min_points);
  return text;
}

std::string text_of(const Value& value) { return std::visit(Spelling(), value); }

}  // namespace otdist::catalog
