#include "cli/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "otdist/error.hpp"

namespace otdist::cli {
namespace {

using catalog::Option;

/// Nothing that is saved depends on these, so they may change from one attempt to the next.
constexpr std::array<std::string_view, 6> kFreeOptions = {"out",    "plan", "all-label-pairs",
                                                          "report", "csv",  "max-iterations"};

catalog::Settings settings_in(const Identity& identity) {
  catalog::Settings settings;
  for (const std::string& item : identity) {
    if (!item.starts_with("--")) continue;
    const std::size_t space = item.find(' ');
    const std::string text = space == std::string::npos ? "" : item.substr(space + 1);
    settings[item.substr(0, space).substr(2)] = text;
  }
  return settings;
}

/// Such as "'--p 2'" or "no --epsilon".
std::string spelt(const std::string& form, const catalog::Value& value) {
  const bool* flag = std::get_if<bool>(&value);
  const bool absent = flag != nullptr ? *flag == form.starts_with("no-")
                                      : std::holds_alternative<std::monostate>(value);
  if (absent) return "no --" + form;
  if (flag != nullptr) return fmt::format("'--{}'", form);
  return fmt::format("'--{} {}'", form, catalog::text_of(value));
}

std::string contrast(const std::string& saved, const std::string& now) {
  return fmt::format("it has {}, and this run has {}", saved, now);
}

/// For two unequal values of one option. It names a dataset's own form only if it must.
std::string contrast(const Option& saved, const Option& now) {
  const auto same_for_both = [](const Option& o) { return o.values.front() == o.values.back(); };
  const std::size_t side = saved.values.front() == now.values.front() ? 1 : 0;
  const std::string form = now.forms()[same_for_both(saved) && same_for_both(now) ? 0 : 1 + side];
  return contrast(spelt(form, saved.values[side]), spelt(form, now.values[side]));
}

}  // namespace

Identity identity_of(const CommandLine& line) {
  Identity identity = {std::string(line.command->name)};
  for (const auto& [name, text] : line.arguments.settings) {
    if (std::ranges::count(kFreeOptions, name) > 0) continue;
    identity.push_back(fmt::format("--{}{}{}", name, text.empty() ? "" : " ", text));
  }
  identity.push_back(fmt::format("{} datasets", line.arguments.operands.size()));
  return identity;
}

std::optional<std::string> difference(const Identity& saved, const CommandLine& line) {
  const Identity now = identity_of(line);
  if (saved.empty()) return "it names no command";
  if (saved.front() != now.front()) {
    return contrast("'" + saved.front() + "'", "'" + now.front() + "'");
  }
  if (saved.back() != now.back()) return contrast(saved.back(), now.back());

  const std::vector<Option> wanted = line.command->resolve(settings_in(now));
  std::vector<Option> kept;
  try {
    kept = line.command->resolve(settings_in(saved));
  } catch (const InputError& refusal) {
    return fmt::format("this release refuses them ({})", refusal.what());
  }
  const auto [first, second] =
      std::ranges::mismatch(kept, wanted, {}, &Option::values, &Option::values);
  if (first == kept.end() || second == wanted.end()) return std::nullopt;
  return contrast(*first, *second);
}

}  // namespace otdist::cli
