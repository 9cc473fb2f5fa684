#include "data/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/axes.hpp"
#include "core/words.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

void check_shapes(const Origin& a, std::size_t width_a, const Origin& b, std::size_t width_b) {
  if (width_a != width_b) {
    throw InputError(
        fmt::format("{} has {} features per row and {} has {}; bring both into one feature space",
                    a.source, width_a, b.source, width_b));
  }
  const std::vector<std::size_t> axes_a = image_axes(a);
  const std::vector<std::size_t> axes_b = image_axes(b);
  if (axes_a.size() > 1 && axes_b.size() > 1 && axes_a != axes_b) {
    throw InputError(fmt::format(
        "{} has rows of {} and {} has rows of {}; store both with their axes in one order",
        a.source, fmt::join(a.row_shape, " x "), b.source, fmt::join(b.row_shape, " x ")));
  }
}

std::vector<std::size_t> match_names(const Origin& a, const Origin& b) {
  // Equal keys stay in order, so repeated names pair up from the left.
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t k = 0; k < b.column_names.size(); ++k) {
    unmatched.emplace(folded(b.column_names[k]), k);
  }
  std::vector<std::size_t> order;
  std::vector<std::string> only_a;
  for (const std::string& name : a.column_names) {
    const auto [first, end] = unmatched.equal_range(folded(name));
    if (first == end) {
      only_a.push_back(name);
    } else {
      order.push_back(first->second);
      unmatched.erase(first);
    }
  }
  if (only_a.empty() && unmatched.empty()) return order;

  std::vector<std::string> only_b;
  only_b.reserve(unmatched.size());
  for (const auto& [key, column] : unmatched) only_b.push_back(b.column_names[column]);
  std::string differences;
  for (const auto& [origin, names] : {std::pair(&a, &only_a), std::pair(&b, &only_b)}) {
    if (names->empty()) continue;
    differences += fmt::format("only {} has {}; ", origin->source, quoted_list(*names));
  }
  throw InputError("the columns differ: " + differences +
                   "rename them, or drop them with --ignore-columns");
}

}  // namespace

std::vector<std::size_t> image_axes(const Origin& origin) { return long_axes(origin.row_shape); }

std::vector<std::size_t> match_columns(const Origin& a, std::size_t width_a, const Origin& b,
                                       std::size_t width_b) {
  if (a.column_names.size() != width_a || b.column_names.size() != width_b) {
    check_shapes(a, width_a, b, width_b);
    return {};
  }
  std::vector<std::size_t> order = match_names(a, b);
  if (std::ranges::is_sorted(order)) order.clear();
  return order;
}

Features reorder_columns(const Features& features, const std::vector<std::size_t>& order) {
  return std::visit(
      [&]<class T>(const T* values) {
        std::vector<T> moved;
        moved.reserve(features.rows * order.size());
        for (std::size_t row = 0; row < features.rows; ++row) {
          for (const std::size_t k : order) moved.push_back(values[row * features.width + k]);
        }
        return Features::own(std::move(moved), order.size());
      },
      features.values);
}

}  // namespace otdist
