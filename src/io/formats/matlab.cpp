#include "io/formats/matlab.hpp"

#include <algorithm>

#include "io/packed.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kValuesPerStep = std::size_t{1} << 23;

class MatlabFile final : public File {
 public:
  explicit MatlabFile(std::unique_ptr<hdf5::PlainFile> plain)
      : File(plain->path()), plain_(std::move(plain)) {
    for (Array array : plain_->arrays()) {
      std::ranges::reverse(array.shape);
      // Groups whose names start with # hold the insides of cells and objects.
      array.auxiliary = array.key.starts_with('#');
      if (const std::string kind = unreadable_kind(array); !kind.empty()) {
        array.problem = "is " + kind + "; save a full real matrix, and labels as numbers (grp2idx)";
      }
      add(std::move(array));
    }
  }

  void read(const Array& array, Range rows, Destination out) override {
    const std::size_t width = array.width();
    in_steps(rows, divide_up(kValuesPerStep, width), [&](Range part) {
      const auto fetch = [&](Destination values) {
        plain_->read_along(stored(array), array.shape.size() - 1, part, values);
      };
      transpose_columns(array.row_shape(), part.size(), {0, width}, fetch,
                        advanced(out, (part.begin - rows.begin) * width));
    });
  }

  void check_stored(const Array& array) const override { plain_->check_stored(stored(array)); }

  [[nodiscard]] std::vector<std::string> linked_files() const override {
    return plain_->linked_files();
  }

 private:
  [[nodiscard]] std::string unreadable_kind(const Array& array) const {
    const auto has = [&](const std::string& key, const char* attribute) {
      return !plain_->integer_attribute(key, attribute).empty();
    };
    const std::string kind = plain_->text_attribute(array.key, "MATLAB_class");
    if (kind == "cell" || kind == "char") return "a " + kind + " array";
    if (has(array.key, "MATLAB_object_decode"))
      return "an object, such as a table or a categorical";
    if (has(array.key, "MATLAB_empty")) return "empty";
    return has(array.group(), "MATLAB_sparse") ? "part of a sparse matrix" : "";
  }

  [[nodiscard]] const Array& stored(const Array& array) const {
    return plain_->arrays()[index_of(array)];
  }

  std::unique_ptr<hdf5::PlainFile> plain_;
};

}  // namespace

std::unique_ptr<File> open_matlab(std::unique_ptr<hdf5::PlainFile> plain) {
  return std::make_unique<MatlabFile>(std::move(plain));
}

}  // namespace otdist::io
