#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/interval.hpp"
#include "io/file.hpp"
#include "io/hdf5/library.hpp"

// The attributes by which netCDF and the CF conventions change what an HDF5 dataset means.
namespace otdist::io::hdf5 {

/// Whether `dataset` only marks the places along an axis of other datasets.
bool is_coordinate(hid_t dataset, const Array& array);

/// How stored numbers stand for values: some are missing, and the rest are scaled, then shifted.
class Encoding {
 public:
  /// Nothing if they stand for themselves. It corrects `stored` where the attributes say that its
  /// type is unsigned, or are faulty. Only in a `netcdf` file does HDF5's own fill value mark gaps.
  static std::optional<Encoding> of(hid_t dataset, Array& stored, bool netcdf);

  [[nodiscard]] bool scales() const { return scale_ != 1 || offset_ != 0; }
  /// Of the values.
  [[nodiscard]] ValueType type() const { return type_; }

  /// Turns the stored numbers of rows of `array`, from `first_row` on, into values. Refuses any
  /// that is missing.
  void decode(File& file, const Array& array, std::size_t first_row,
              std::span<double> numbers) const;

 private:
  /// Stored numbers that mean "missing".
  struct Gap {
    Interval numbers;
    const char* named_by;
  };

  void add_gaps(hid_t dataset, ValueType stored, bool netcdf);

  double scale_ = 1;
  double offset_ = 0;
  ValueType type_;
  std::vector<Gap> gaps_;
};

}  // namespace otdist::io::hdf5
