#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "catalog/declarations.hpp"
#include "catalog/file_checks.hpp"
#include "core/words.hpp"
#include "io/formats/formats.hpp"
#include "io/role.hpp"
#include "python/bindings.hpp"
#include "python/inputs.hpp"

namespace otdist::python {
namespace {

using Texts = std::vector<std::string>;

void save(nb::handle operand, const nb::bytes& out, const nb::dict& given, nb::handle running) {
  catalog::Settings settings = settings_of(given);
  Call call(running, settings);
  catalog::Binder bind(settings);
  ReadOptions read;
  std::optional<std::int64_t> shards;
  catalog::declare_reading(bind, read);
  catalog::declare_shards(bind, shards);
  bind.refuse_unused("convert");
  const std::string path = string_of(out);
  call.run([&] {
    const Source source = source_of(operand, read, call);
    catalog::check_ignored_columns(read, source);
    convert(source, path, shards.value_or(0), call.context);
  });
}

std::unique_ptr<io::File> open_table(const nb::bytes& given) {
  const std::string path = string_of(given);
  std::unique_ptr<io::File> file = io::open_file(path);
  if (io::format_of(path) != io::Format::text) io::refuse(path, "is not a table; give CSV or TSV");
  return file;
}

/// All of them, and those that are named as labels usually are.
std::pair<Texts, Texts> table_columns(const nb::bytes& path) {
  const std::unique_ptr<io::File> file = open_table(path);
  std::pair<Texts, Texts> keys;
  for (const io::Array& column : file->arrays()) {
    if (column.auxiliary) continue;
    keys.first.push_back(column.key);
    if (io::has_usual_name(io::Role::labels, column.key)) keys.second.push_back(column.key);
  }
  return keys;
}

Texts read_column(const nb::bytes& path, const std::string& key) {
  const std::unique_ptr<io::File> file = open_table(path);
  const io::Array* column = file->find(key);
  if (column == nullptr) io::refuse(file->path(), "has no column " + shown(key));
  file->check(*column);
  Texts texts = io::read_values<std::string>(*file, *column, {0, column->rows()});
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!texts[row].empty() && is_utf8(texts[row])) continue;
    io::refuse(file->path(), file->place(row) + ": column " + shown(key) +
                                 (texts[row].empty() ? " is empty; fill it in or remove the row"
                                                     : " is not UTF-8; save the file as UTF-8"));
  }
  return texts;
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("save", save);
  module.def("table_columns", table_columns);
  module.def("read_column", read_column);
}

}  // namespace otdist::python
