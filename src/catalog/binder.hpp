#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/values.hpp"
#include "core/function_ref.hpp"

namespace otdist::catalog {

/// Options as a user gave them: the text by the name, without dashes. A flag's text is empty.
using Settings = std::map<std::string, std::string, std::less<>>;

/// One declared option. Its texts are literals.
struct Option {
  std::string_view name;
  std::string_view placeholder;  ///< Stands for its value in help. Empty for a flag.
  std::string_view help;
  std::vector<std::string_view> choices;
  /// What it needs and lacks, such as "--inner exact". Empty if it plays a part.
  std::string_view unmet;
  /// One, or for an option that also comes as NAME-a and NAME-b, one for each dataset.
  std::vector<Value> values;

  /// The names that it goes by.
  [[nodiscard]] std::vector<std::string> forms() const;
};

/// Ties options to the fields that hold them. Declaring an option sets its field if the user gave
/// it, and records the outcome. So one declaration serves parsing, reports and, run without
/// settings, help and defaults. Bad text throws `InputError`.
class Binder {
 public:
  explicit Binder(Settings given = {}) : unused_(std::move(given)) {}

  template <class T>
  void value(Option option, T& field) {
    set(option.name, field);
    record(std::move(option), {value_of(field)});
  }

  /// For an option whose default depends on other options.
  template <class T>
  void value(Option option, std::optional<T>& field, T fallback) {
    set(option.name, field);
    record(std::move(option), {value_of(field.value_or(fallback))});
  }

  /// NAME sets both fields, and NAME-a or NAME-b overrides it for one.
  template <class T>
  void sided(Option option, T& a, T& b) {
    const std::vector<std::string> forms = sided_forms(option.name);
    if (set(forms[0], a)) b = a;
    set(forms[1], a);
    set(forms[2], b);
    record(std::move(option), {value_of(a), value_of(b)});
  }

  /// `option.choices` names the enumerators in order.
  template <class Enum>
  void choice(Option option, Enum& field) {
    field = static_cast<Enum>(choose(std::move(option), static_cast<std::size_t>(field)));
  }

  /// Sets the field, or clears it if the name starts with "no-".
  void flag(Option option, bool& field);

  /// The options in `declare` are refused, for lack of `condition`, unless it `holds`.
  void only_with(std::string_view condition, bool holds, FunctionRef<void()> declare);

  [[nodiscard]] const std::vector<Option>& options() const { return options_; }
  /// The settings that no declaration has taken.
  [[nodiscard]] const Settings& unused() const { return unused_; }
  /// Refuses those, in the name of `command`.
  void refuse_unused(std::string_view command) const;

 private:
  template <class T>
  bool set(std::string_view form, T& field) {
    return take(form, [&](std::string_view text) { parse(text, field); });
  }

  /// Hands the setting `form` to `use`, if there is one.
  bool take(std::string_view form, FunctionRef<void(std::string_view)> use);
  [[nodiscard]] std::vector<std::string> sided_forms(std::string_view name) const;
  std::size_t choose(Option option, std::size_t current);
  void record(Option option, std::vector<Value> values);

  Settings unused_;
  std::vector<Option> options_;
  std::string_view unmet_;
};

}  // namespace otdist::catalog
