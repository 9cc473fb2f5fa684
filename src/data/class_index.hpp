#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/sample.hpp"
#include "otdist/dataset.hpp"

namespace otdist {

struct ClassIndex {
  Classes classes;                    ///< With names and sizes, but no masses.
  std::vector<std::uint32_t> labels;  ///< This rank's rows' indices into `classes`.
};

/// The first label that cannot name a class, because it is not a whole number of 64 bits.
std::optional<std::size_t> first_fractional(const Labels& labels);

/// Collective. All ranks pass labels of one type, none of them fractional. Work and messages grow
/// with the number of classes, not with that times the number of ranks.
ClassIndex index_classes(const Communicator& comm, const Labels& labels);

}  // namespace otdist
