#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/netcdf.hpp"

namespace otdist::io::hdf5 {

/// An array within a dataset: all of it, or one field of a compound.
struct Member {
  Array array;  ///< As it is stored.
  std::string dataset;
  std::vector<std::string> fields;  ///< Nested field names, outermost first.
  Handle element;                   ///< The type of one value in the file.
  Extent inner_axes;                ///< Axes that belong to the type and not to the dataspace.
  std::optional<Encoding> encoding;
};

/// The arrays of the dataset at `key`.
std::vector<Member> members_of(const std::string& key, hid_t dataset);

/// How numbers of `type` lie in the file, if that is a layout which `convert_numbers` knows.
std::optional<ValueType> packed_type(hid_t type);

/// The memory type that picks `member` out of its dataset, each value as `element`.
Handle memory_type(const Member& member, hid_t element);

}  // namespace otdist::io::hdf5
