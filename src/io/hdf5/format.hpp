#pragma once

// The names in the HDF5 files that this library writes.
namespace otdist::io::hdf5 {

inline constexpr int kFormatVersion = 1;
inline constexpr const char* kVersionAttribute = "format_version";
inline constexpr const char* kProducerAttribute = "producer";
inline constexpr const char* kProducer = "otdist";
inline constexpr const char* kModelAttribute = "model";
inline constexpr const char* kColumnNamesKey = "column_names";

}  // namespace otdist::io::hdf5
