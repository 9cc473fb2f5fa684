#pragma once

#include <cstdint>
#include <variant>

#include "otdist/options.hpp"

namespace otdist {

/// What a measure does with labels.
enum class LabelUse : std::uint8_t { none, classes, targets };

inline LabelUse label_use(const Inner& method) {
  return std::holds_alternative<inner::Continuous>(method) ? LabelUse::targets : LabelUse::classes;
}

}  // namespace otdist
