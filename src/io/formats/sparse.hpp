#pragma once

#include <optional>
#include <string>

#include "io/hdf5/plain_file.hpp"

namespace otdist::io {

/// A compressed sparse matrix: a group with `data`, `indices` and `indptr`, as in SciPy.
class SparseMatrix {
 public:
  /// The matrix at `group`, if its attributes say that it is one.
  static std::optional<SparseMatrix> at(hdf5::PlainFile& file, const std::string& group);

  /// The matrix as if it were dense.
  [[nodiscard]] const Array& array() const { return array_; }
  void check() const;
  void read(Range rows, Destination out) const;

 private:
  template <class T>
  void add_entries(Range rows, T* out) const;
  [[noreturn]] void refuse_damaged() const;

  hdf5::PlainFile* file_ = nullptr;
  Array array_;
  bool by_row_ = true;
  const Array* data_ = nullptr;
  const Array* indices_ = nullptr;
  const Array* starts_ = nullptr;
};

}  // namespace otdist::io
