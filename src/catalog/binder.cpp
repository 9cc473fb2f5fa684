#include "catalog/binder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/words.hpp"
#include "otdist/error.hpp"

namespace otdist::catalog {
namespace {

std::vector<std::string> three_forms(std::string_view name) {
  const std::string both(name);
  return {both, both + "-a", both + "-b"};
}

}  // namespace

std::vector<std::string> Option::forms() const {
  return values.size() == 2 ? three_forms(name) : std::vector{std::string(name)};
}

void Binder::flag(Option option, bool& field) {
  if (take(option.name, [](std::string_view /*text*/) {})) field = !option.name.starts_with("no-");
  record(std::move(option), {field});
}

void Binder::only_with(std::string_view condition, bool holds, FunctionRef<void()> declare) {
  const std::string_view outer = unmet_;
  if (!holds) unmet_ = condition;
  declare();
  unmet_ = outer;
}

void Binder::refuse_unused(std::string_view command) const {
  if (unused_.empty()) return;
  throw InputError(fmt::format("{0} does not use --{1}; see 'otdist {0} --help'", command,
                               unused_.begin()->first));
}

bool Binder::take(std::string_view form, FunctionRef<void(std::string_view)> use) {
  const auto setting = unused_.find(form);
  if (setting == unused_.end()) return false;
  if (!unmet_.empty()) {
    throw InputError(fmt::format("--{} is used only with {}; leave it out", form, unmet_));
  }
  try {
    use(setting->second);
  } catch (const NotA& fault) {
    throw InputError(fmt::format("--{} takes {}, not '{}'", form, fault.expected, setting->second));
  }
  unused_.erase(setting);
  return true;
}

std::vector<std::string> Binder::sided_forms(std::string_view name) const {
  std::vector<std::string> forms = three_forms(name);
  if (std::ranges::all_of(forms, [&](const auto& form) { return unused_.contains(form); })) {
    throw InputError(fmt::format("--{0}-a and --{0}-b override --{0}; leave it out", name));
  }
  return forms;
}

std::size_t Binder::choose(Option option, std::size_t current) {
  const std::vector<std::string_view>& choices = option.choices;
  take(option.name, [&](std::string_view text) {
    const auto found = std::ranges::find(choices, folded(text));
    if (found == choices.end()) throw NotA{fmt::format("one of {}", fmt::join(choices, ", "))};
    current = static_cast<std::size_t>(found - choices.begin());
  });
  const std::string chosen(choices[current]);
  record(std::move(option), {chosen});
  return current;
}

void Binder::record(Option option, std::vector<Value> values) {
  option.unmet = unmet_;
  option.values = std::move(values);
  options_.push_back(std::move(option));
}

}  // namespace otdist::catalog
