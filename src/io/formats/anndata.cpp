#include "io/formats/anndata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/formats/sparse.hpp"
#include "io/text.hpp"

namespace otdist::io {
namespace {

bool is_anndata(const hdf5::PlainFile& plain) {
  return plain.text_attribute("", "encoding-type") == "anndata" ||
         plain.text_attribute("obs", "encoding-type") == "dataframe" ||
         (plain.find("obs/index") != nullptr && plain.find("var/index") != nullptr);
}

/// What an array of the file is made from.
struct Element {
  const Array* values = nullptr;
  const Array* categories = nullptr;  ///< `values` are then indices into them, or -1 for missing.
  const Array* mask = nullptr;        ///< True where a value is missing.
  std::optional<SparseMatrix> sparse;
};

class AnnDataFile final : public File {
 public:
  explicit AnnDataFile(std::unique_ptr<hdf5::PlainFile> plain)
      : File(plain->path()), plain_(std::move(plain)), obs_index_(index_key("obs")) {
    std::set<std::string> merged;
    for (const std::string& group : plain_->groups()) {
      if (add_group(group)) merged.insert(group + "/");
    }
    for (const Array& array : plain_->arrays()) {
      if (merged.contains(array.group())) continue;
      add_element(array, {.values = &array, .categories = early_categories(array)});
    }
  }

  void check_stored(const Array& array) const override {
    const Element& element = elements_[index_of(array)];
    if (element.sparse) element.sparse->check();
    for (const Array* part : {element.values, element.categories, element.mask}) {
      if (part != nullptr) plain_->check(*part);
    }
  }

  void read(const Array& array, Range rows, Destination out) override {
    const Element& element = elements_[index_of(array)];
    if (element.sparse) {
      element.sparse->read(rows, out);
    } else if (element.categories == nullptr && element.mask == nullptr) {
      plain_->read(*element.values, rows, out);
    } else {
      std::visit([&](auto* values) { store(texts_of(element, rows), values); }, out);
    }
  }

  [[nodiscard]] std::vector<std::string> column_names(const Array& array) override {
    const bool raw = array.key == "raw/X";
    const Array* index = find(index_key(raw ? "raw/var" : "var"));
    if ((array.key != "X" && !raw && !array.key.starts_with("layers/")) || index == nullptr ||
        index->shape != std::vector{array.width()}) {
      return {};
    }
    check(*index);
    std::vector<std::string> names = read_values<std::string>(*this, *index, {0, index->rows()});
    // AnnData numbers the columns that have no names.
    if (names.empty() || names.front() == "0") return {};
    return names;
  }

  [[nodiscard]] std::string model(const Array& array) const override {
    return plain_->model_of(array.key);
  }

  [[nodiscard]] std::vector<std::string> linked_files() const override {
    return plain_->linked_files();
  }

 private:
  [[nodiscard]] std::string index_key(const std::string& frame) const {
    const std::string name = plain_->text_attribute(frame, "_index");
    return fmt::format("{}/{}", frame, name.empty() ? "index" : name);
  }

  /// Before 0.8 a column's categories lay apart from its codes.
  [[nodiscard]] const Array* early_categories(const Array& codes) const {
    if (codes.key != fmt::format("obs/{}", codes.name())) return nullptr;
    const Array* categories = plain_->find(fmt::format("obs/__categories/{}", codes.name()));
    return categories != nullptr ? categories
                                 : plain_->find(fmt::format("uns/{}_categories", codes.name()));
  }

  bool add_group(const std::string& group) {
    if (std::optional<SparseMatrix> sparse = SparseMatrix::at(*plain_, group)) {
      add_element(sparse->array(), {.sparse = sparse});
      return true;
    }
    const std::string encoding = plain_->text_attribute(group, "encoding-type");
    const auto part = [&](const char* name) { return plain_->find(group + name); };
    Element element;
    if (encoding == "categorical") {
      element = {.values = part("/codes"), .categories = part("/categories")};
      if (element.categories == nullptr) element.categories = part("/categories/values");
    } else if (encoding.starts_with("nullable-")) {
      element = {.values = part("/values"), .mask = part("/mask")};
    }
    if (element.values == nullptr || (element.categories == nullptr && element.mask == nullptr)) {
      return false;
    }
    add_element({.key = group, .shape = element.values->shape}, element);
    return true;
  }

  void add_element(Array array, const Element& element) {
    if (element.categories != nullptr || element.mask != nullptr) {
      const Array& flags = element.mask != nullptr ? *element.mask : *element.values;
      const Array& content = element.mask != nullptr ? *element.values : *element.categories;
      array.type = {ValueType::Kind::text};
      array.untyped = content.type.is_number();
      if (flags.shape != array.shape || !flags.type.is_number() ||
          flags.type.kind == ValueType::Kind::real) {
        array.problem = "is damaged; write the file again";
      }
    }
    const std::string& key = array.key;
    const bool per_cell = key.starts_with("obs/") && !key.starts_with("obs/__") &&
                          key != obs_index_ && !key.ends_with("/categories/values") &&
                          !key.ends_with("/categories/mask");
    const bool matrix = key == "X" || key.starts_with("obsm/") || key.starts_with("layers/");
    array.auxiliary = anndata_ && !per_cell && !matrix;
    array.is_column = false;
    add(std::move(array));
    elements_.push_back(element);
  }

  /// Empty where a value is missing.
  [[nodiscard]] std::vector<std::string> texts_of(const Element& element, Range rows) const {
    if (element.mask != nullptr) {
      auto texts = read_values<std::string>(*plain_, *element.values, rows);
      const auto missing = read_values<std::int64_t>(*plain_, *element.mask, rows);
      for (std::size_t k = 0; k < texts.size(); ++k) {
        if (missing[k] != 0) texts[k].clear();
      }
      return texts;
    }
    const auto names =
        read_values<std::string>(*plain_, *element.categories, {0, element.categories->rows()});
    std::vector<std::string> texts;
    for (const std::int64_t code : read_values<std::int64_t>(*plain_, *element.values, rows)) {
      const auto index = static_cast<std::size_t>(code);
      texts.push_back(index < names.size() ? names[index] : "");
    }
    return texts;
  }

  template <class T>
  static void store(const std::vector<std::string>& texts, T* out) {
    for (const std::string& text : texts) {
      if constexpr (std::is_floating_point_v<T>) {
        *out++ = static_cast<T>(parse_number(text).value_or(NAN));
      } else if constexpr (!std::is_integral_v<T>) {
        *out++ = text;
      }
    }
  }

  std::unique_ptr<hdf5::PlainFile> plain_;
  bool anndata_ = is_anndata(*plain_);
  std::string obs_index_;
  std::vector<Element> elements_;  ///< In the order of `arrays()`.
};

}  // namespace

bool has_anndata_elements(hdf5::PlainFile& plain) {
  return is_anndata(plain) || std::ranges::any_of(plain.groups(), [&](const std::string& group) {
           return SparseMatrix::at(plain, group).has_value();
         });
}

std::unique_ptr<File> open_anndata(std::unique_ptr<hdf5::PlainFile> plain) {
  return std::make_unique<AnnDataFile>(std::move(plain));
}

}  // namespace otdist::io
