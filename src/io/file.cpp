#include "io/file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

template <class T>
void read_side_by_side(File& file, std::span<const Array* const> arrays, Range rows, T* out) {
  std::size_t stride = 0;
  for (const Array* array : arrays) stride += array->width();
  for (const Array* array : arrays) {
    const std::vector<T> values = read_values<T>(file, *array, rows);
    const std::size_t width = array->width();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::copy_n(values.data() + row * width, width, out + row * stride);
    }
    out += width;
  }
}

}  // namespace

void refuse(const std::string& path, std::string_view problem) {
  throw InputError(fmt::format("{}: {}", path, problem));
}

void in_steps(Range whole, std::size_t step, FunctionRef<void(Range)> body) {
  for (std::size_t first = whole.begin; first < whole.end; first += step) {
    body({first, std::min(first + step, whole.end)});
  }
}

const Array* File::find(const std::string& key) const {
  if (const auto exact = by_key_.find(key); exact != by_key_.end()) return &arrays_[exact->second];
  const auto loose = by_folded_key_.find(folded(key));
  return loose == by_folded_key_.end() ? nullptr : &arrays_[loose->second];
}

void File::add(Array array) {
  by_key_.emplace(array.key, arrays_.size());
  by_folded_key_.emplace(folded(array.key), arrays_.size());
  arrays_.push_back(std::move(array));
}

void File::check(const Array& array) const {
  const std::string name = shown(array.key);
  if (!array.problem.empty()) refuse(path_, name + " " + array.problem);
  if (array.shape.empty()) refuse(path_, name + " is a single value; name an array of rows");
  if (array.rows() > kMaxRows || array.width() > kMaxWidth) {
    refuse(path_, fmt::format("{} declares {} rows of {} values, and the limit is {} rows of {}; "
                              "check the program that wrote it",
                              name, array.rows(), array.width(), kMaxRows, kMaxWidth));
  }
  check_stored(array);
}

void File::read_all(std::span<const Request> requests, Range rows) {
  for (const Request& request : requests) {
    if (request.arrays.size() == 1) {
      read(*request.arrays.front(), rows, request.out);
    } else {
      std::visit([&](auto* out) { read_side_by_side(*this, request.arrays, rows, out); },
                 request.out);
    }
  }
}

std::string File::place(std::size_t row) { return fmt::format("row {}", row); }

}  // namespace otdist::io
