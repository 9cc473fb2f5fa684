#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "io/file.hpp"
#include "io/role.hpp"

namespace otdist::io {

std::vector<std::string> keys_of(const Arrays& arrays);
/// Those that lie in the fewest groups.
Arrays shallowest(Arrays arrays);

/// The arrays of a file that a choice is made from: those in one group, less the ignored.
class Scope {
 public:
  /// `inside` is a group, or an array and then also stands for the group around it.
  Scope(const File& file, const std::string& inside, const std::vector<std::string>& ignored);

  /// The array that `inside` named, if it did.
  [[nodiscard]] const Arrays& addressed() const { return addressed_; }
  [[nodiscard]] bool is_table() const;
  [[nodiscard]] Arrays select(FunctionRef<bool(const Array&)> test) const;
  /// What a user means by `name`: a key in the group or the file, or the end of just one. Or null.
  [[nodiscard]] const Array* find(const std::string& name) const;
  /// Those of `candidates` that belong with `features`, and not with another dataset in the file.
  [[nodiscard]] Arrays near(const Array& features, const Arrays& candidates) const;

  /// The one candidate, or null for none. Refuses several.
  [[nodiscard]] const Array* sole(Role role, const Arrays& candidates) const;
  [[noreturn]] void refuse_unknown(Role role, const std::string& name) const;
  [[noreturn]] void refuse_absent(Role role) const;

 private:
  const File& file_;
  std::string prefix_;  ///< Empty, or a group and a slash.
  Arrays addressed_;
  Arrays arrays_;
};

}  // namespace otdist::io
