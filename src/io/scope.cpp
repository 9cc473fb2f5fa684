#include "io/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/text.hpp"

namespace otdist::io {
namespace {

std::vector<std::string> all_keys(const File& file) {
  std::vector<std::string> keys;
  for (const Array& array : file.arrays()) keys.push_back(array.key);
  return keys;
}

}  // namespace

std::vector<std::string> keys_of(const Arrays& arrays) {
  std::vector<std::string> keys;
  for (const Array* array : arrays) keys.push_back(array->key);
  return keys;
}

Arrays shallowest(Arrays arrays) {
  if (arrays.empty()) return arrays;
  const auto depth = [](const Array* array) { return std::ranges::count(array->key, '/'); };
  const auto least = depth(std::ranges::min(arrays, {}, depth));
  std::erase_if(arrays, [&](const Array* array) { return depth(array) > least; });
  return arrays;
}

Scope::Scope(const File& file, const std::string& inside, const std::vector<std::string>& ignored)
    : file_(file), prefix_(inside.empty() ? "" : inside + "/") {
  if (const Array* array = inside.empty() ? nullptr : file.find(inside)) {
    addressed_ = {array};
    prefix_ = array->group();
  }
  std::set<std::string> dropped;
  for (const std::string& name : ignored) dropped.insert(folded(name));
  bool found = inside.empty();
  for (const Array& array : file.arrays()) {
    if (!array.key.starts_with(prefix_)) continue;
    found = true;
    const bool is_dropped = array.is_column && dropped.contains(folded(array.name()));
    if (!array.auxiliary && !is_dropped) arrays_.push_back(&array);
  }
  if (!found) {
    refuse(file.path(), fmt::format("has no group or array {}; it holds {}", shown(inside),
                                    quoted_list(all_keys(file))));
  }
}

bool Scope::is_table() const {
  return !arrays_.empty() && std::ranges::all_of(arrays_, [&](const Array* array) {
    return array->is_column && array->rows() == arrays_.front()->rows();
  });
}

Arrays Scope::select(FunctionRef<bool(const Array&)> test) const {
  Arrays selected = arrays_;
  std::erase_if(selected, [&](const Array* array) { return !test(*array); });
  return selected;
}

const Array* Scope::find(const std::string& name) const {
  if (const Array* array = file_.find(prefix_ + name)) return array;
  if (const Array* array = file_.find(name.substr(name.starts_with('/') ? 1 : 0))) return array;
  const Arrays found = select([&](const Array& a) { return folded(a.name()) == folded(name); });
  return found.size() == 1 ? found.front() : nullptr;
}

Arrays Scope::near(const Array& features, const Arrays& candidates) const {
  const std::string home = features.group();
  std::set<std::string> other_homes;
  for (const Array* array : arrays_) {
    if (array->name() == features.name()) other_homes.insert(array->group());
  }
  Arrays beside;
  Arrays further;
  for (const Array* array : candidates) {
    const std::string group = array->group();
    if (group == home) {
      beside.push_back(array);
    } else if (!other_homes.contains(group) && array->rows() == features.rows()) {
      further.push_back(array);
    }
  }
  return beside.empty() ? further : beside;
}

const Array* Scope::sole(Role role, const Arrays& candidates) const {
  if (candidates.size() <= 1) return candidates.empty() ? nullptr : candidates.front();
  const bool grouped = candidates.front()->group() != candidates.back()->group();
  std::string other_way = grouped && !is_table() ? ", or a group as in FILE:/GROUP" : "";
  if (is_table()) other_way = " and drop the others with --ignore-columns";
  refuse(file_.path(), fmt::format("the {0} could be any of {1}; name one with --{0}{2}",
                                   name_of(role), quoted_list(keys_of(candidates)), other_way));
}

void Scope::refuse_unknown(Role role, const std::string& name) const {
  refuse(file_.path(),
         fmt::format("--{} {} names no {} in it, and no file; it holds {}", name_of(role),
                     shown(name), is_table() ? "column" : "array", quoted_list(keys_of(arrays_))));
}

void Scope::refuse_absent(Role role) const {
  for (const Array* array : arrays_) {
    if (!array->problem.empty()) file_.check(*array);
  }
  if (is_table()) {
    refuse(file_.path(),
           fmt::format("has no column of numbers to use as {}, only {}; cells must be "
                       "separated by commas, semicolons, tabs or single spaces",
                       name_of(role), quoted_list(keys_of(arrays_))));
  }
  refuse(file_.path(), fmt::format("has no array to use as {0}, only {1}; name one with --{0}",
                                   name_of(role), quoted_list(keys_of(arrays_))));
}

}  // namespace otdist::io
