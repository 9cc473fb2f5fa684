#include "io/role.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/words.hpp"

namespace otdist::io {

std::string name_of(Role role) {
  return std::array{"features", "labels", "weights"}.at(static_cast<std::size_t>(role));
}

bool has_usual_name(Role role, std::string_view name) {
  static const std::array<std::vector<std::string>, 3> usual{
      {{"features", "x", "data", "embeddings", "images"},
       {"labels", "label", "y", "target", "targets", "class"},
       {"weights", "sample_weight"}}};
  return std::ranges::count(usual.at(static_cast<std::size_t>(role)), folded(name)) > 0;
}

}  // namespace otdist::io
