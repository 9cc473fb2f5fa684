#pragma once

#include <cstdint>
#include <vector>

#include "data/sample.hpp"

namespace otdist {

/// An order of a sample's rows in which each class is one stretch and neighbours lie close in
/// space, so that bounds can rule out whole tiles and every k-th row is a stratified subsample.
struct SpatialOrder {
  std::vector<std::size_t> row_positions;    ///< For each of this rank's rows, among all.
  std::vector<std::size_t> class_positions;  ///< For each class.
};

/// Collective. `labels` is empty, or gives each row a class below `classes`.
SpatialOrder spatial_order(const Communicator& comm, const Sample& sample,
                           const std::vector<std::uint32_t>& labels, std::size_t classes);

}  // namespace otdist
