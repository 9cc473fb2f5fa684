#include "python/inputs.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "io/survey.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/wire.hpp"
#include "python/bindings.hpp"

namespace otdist::python {
namespace {

using Names = std::vector<std::string>;

io::ValueType type_of(nb::handle dtype) {
  using Kind = io::ValueType::Kind;
  const auto bytes = std::min(nb::cast<std::size_t>(dtype.attr("itemsize")), sizeof(double));
  const char kind = nb::cast<char>(dtype.attr("kind"));
  if (kind == 'f') return {Kind::real, bytes};
  if (kind == 'i') return {Kind::signed_integer, bytes};
  if (kind == 'u' || kind == 'b') return {Kind::unsigned_integer, bytes};
  return {Kind::text};
}

/// The package's `Arrays` as a file, so that they are chosen among, read and refused as a file's
/// are. NumPy does the copying, from whatever strides and type.
class ArraysFile final : public io::File {
 public:
  /// With the GIL.
  ArraysFile(std::string name, nb::handle held, Call& call)
      : File(std::move(name)),
        call_(call),
        model_(nb::cast<std::string>(held.attr("model"))),
        named_(nb::cast<bool>(held.attr("named"))) {
    for (const nb::handle array : held.attr("arrays")) {
      const nb::object values = array.attr("values");
      const bool is_column = nb::cast<bool>(array.attr("is_column"));
      add({.key = nb::cast<std::string>(array.attr("key")),
           .shape = nb::cast<std::vector<std::size_t>>(values.attr("shape")),
           .type = type_of(values.attr("dtype")),
           .is_column = is_column,
           .untyped = nb::cast<bool>(array.attr("untyped")),
           .problem = nb::cast<std::string>(array.attr("problem")),
           .ungrouped = is_column});
      held_.push_back(array);
    }
  }

  void read(const io::Array& array, Range rows, io::Destination out) override {
    call_.in_python([&] { std::visit([&](auto* to) { copy(array, rows, to); }, out); });
  }

  /// In stretches, which keeps temporaries small and columns' writes in the cache.
  void read_all(std::span<const io::Request> requests, Range rows) override {
    constexpr std::size_t kValuesPerStep = std::size_t{1} << 21;
    for (const io::Request& request : requests) {
      std::size_t width = 0;
      for (const io::Array* array : request.arrays) width += array->width();
      io::in_steps(rows, divide_up(kValuesPerStep, width), [&](Range part) {
        const io::Destination out = io::advanced(request.out, (part.begin - rows.begin) * width);
        File::read_all(std::array{io::Request{request.arrays, out}}, part);
      });
    }
  }

  [[nodiscard]] std::optional<Features> lend(const io::Array& array) const override {
    std::optional<Features> lent;
    call_.in_python([&] {
      const nb::object address = held(array).attr("address")();
      if (address.is_none()) return;
      const void* values = PyLong_AsVoidPtr(address.ptr());
      lent = array.type.fits_float()
                 ? Features::view(static_cast<const float*>(values), array.rows(), array.width())
                 : Features::view(static_cast<const double*>(values), array.rows(), array.width());
    });
    return lent;
  }

  [[nodiscard]] Names column_names(const io::Array& array) override {
    Names names;
    call_.in_python([&] { names = nb::cast<Names>(held(array).attr("column_names")); });
    return names;
  }

  [[nodiscard]] bool keys_are_names() const override { return named_; }
  [[nodiscard]] std::string model(const io::Array& /*array*/) const override { return model_; }

 private:
  [[nodiscard]] nb::handle held(const io::Array& array) const { return held_[index_of(array)]; }

  template <class T>
  void copy(const io::Array& array, Range rows, T* out) const {
    if constexpr (std::is_same_v<T, std::string>) {
      auto texts = nb::cast<Names>(held(array).attr("texts")(rows.begin, rows.end));
      texts.resize(rows.size() * array.width());
      std::ranges::move(texts, out);
    } else {
      const nb::ndarray<nb::numpy, T> view(out, {rows.size() * array.width()});
      held(array).attr("copy")(rows.begin, rows.end, nb::cast(view, nb::rv_policy::reference));
    }
  }

  Call& call_;
  std::string model_;
  bool named_;
  std::vector<nb::handle> held_;  ///< The operand keeps them alive.
};

/// Has either a path or arrays.
struct Opened {
  std::string name;
  std::string path;
  std::shared_ptr<io::File> arrays;
};

Opened open(nb::handle operand, Call& call) {
  Opened opened;
  call.in_python([&] {
    opened.name = string_of(nb::cast<nb::bytes>(operand.attr("name")));
    if (const nb::object path = operand.attr("path"); !path.is_none()) {
      opened.path = string_of(nb::cast<nb::bytes>(path));
    } else {
      opened.arrays = std::make_shared<ArraysFile>(opened.name, operand.attr("open")(), call);
    }
  });
  return opened;
}

Source renamed(const Source& source, const std::string& name) {
  auto layout = std::make_shared<Source::Layout>(source.layout());
  layout->origin.source = name;
  return Source(layout);
}

Source source_in_memory(const std::shared_ptr<io::File>& arrays, const ReadOptions& options) {
  return Source(std::make_shared<const Source::Layout>(io::survey(arrays, options)));
}

/// What all ranks with rows must agree on.
struct Description {
  Origin origin;

  auto fields() {
    return std::tie(origin.source, origin.features_key, origin.labels_key, origin.weights_key,
                    origin.model, origin.row_shape, origin.column_names);
  }
};

/// Collective. Ranks without rows know nothing of the dataset, and take the others' word.
Origin common_origin(const Communicator& comm, const std::string& name,
                     std::vector<Description> mine) {
  std::vector<Description> all = wire::all_join(comm, std::move(mine));
  for (Description& other : all) {
    if (other.fields() == all.front().fields()) continue;
    throw InputError(
        fmt::format("the ranks differ in the path, columns, row shape, labels or weights of {}; "
                    "make them alike",
                    all.front().origin.source));
  }
  return all.empty() ? Origin{.source = name} : all.front().origin;
}

}  // namespace

Source source_of(nb::handle operand, const ReadOptions& options, Call& call) {
  const Opened opened = open(operand, call);
  return opened.arrays ? source_in_memory(opened.arrays, options) : Source(opened.path, options);
}

Input input_of(nb::handle operand, const ReadOptions& options, Call& call, Names& ignored) {
  const Communicator& comm = call.context.comm;
  Opened opened;
  Dataset dataset;
  std::vector<Description> described;
  Names ignored_here;
  agree_on_failure(comm, [&] {
    opened = open(operand, call);
    const auto is_empty = [](const io::Array& array) {
      return !array.shape.empty() && array.rows() == 0;
    };
    if (!opened.arrays) {
      described = {{{.source = opened.path}}};
    } else if (!std::ranges::all_of(opened.arrays->arrays(), is_empty)) {
      const Source source = source_in_memory(opened.arrays, options);
      dataset = source.read();
      ignored_here = source.layout().ignored;
      described = {{dataset.origin}};
    }
  });
  dataset.origin = common_origin(comm, opened.name, std::move(described));
  if (!any_rank(comm, opened.arrays != nullptr)) {
    if (opened.name == opened.path) return opened.path;
    return renamed(Source(opened.path, options, call.context), opened.name);
  }
  if (any_rank(comm, opened.arrays == nullptr)) {
    throw InputError(dataset.origin.source + " is a path on some ranks only; pass it on all");
  }
  std::ranges::move(all_join(comm, ignored_here), std::back_inserter(ignored));
  return dataset;
}

}  // namespace otdist::python
