#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "io/bytes.hpp"
#include "io/file.hpp"
#include "io/hdf5/types.hpp"

namespace otdist::io::hdf5 {

/// An HDF5 file as it is: every dataset, and every field of a compound one, is an array.
class PlainFile final : public File {
 public:
  explicit PlainFile(std::unique_ptr<Bytes> bytes);

  void check_stored(const Array& array) const override;
  void read(const Array& array, Range rows, Destination out) override;
  /// Reads the stored numbers in `range` along `axis`, and all of the other axes.
  void read_along(const Array& array, std::size_t axis, Range range, Destination out);

  [[nodiscard]] std::vector<std::string> column_names(const Array& array) override;
  [[nodiscard]] std::string model(const Array& array) const override;
  [[nodiscard]] std::vector<std::string> linked_files() const override {
    return {linked_files_.begin(), linked_files_.end()};
  }
  /// That of the object at `key`, or else of the file.
  [[nodiscard]] std::string model_of(const std::string& key) const;

  [[nodiscard]] const std::vector<std::string>& groups() const { return groups_; }
  [[nodiscard]] std::string text_attribute(const std::string& key, const char* name) const {
    return hdf5::text_attribute(*file_, key, name);
  }
  [[nodiscard]] std::vector<std::size_t> integer_attribute(const std::string& key,
                                                           const char* name) const {
    return hdf5::integer_attribute(*file_, key, name);
  }

 private:
  void list(const std::string& group, int links_followed);
  void add_dataset(const std::string& key, hid_t dataset);
  [[nodiscard]] Handle open(const Member& member) const;
  bool read_directly(const Member& member, const Extent& start, const Extent& count,
                     Destination out);
  void read_through_library(const Member& member, const Extent& start, const Extent& count,
                            Destination out) const;

  std::unique_ptr<Bytes> bytes_;
  Handle file_;
  std::vector<Member> members_;  ///< In the order of `arrays()`.
  std::vector<std::string> groups_;
  mutable std::set<std::string> linked_files_;
  bool ours_ = false;
  bool netcdf_ = false;
};

}  // namespace otdist::io::hdf5
