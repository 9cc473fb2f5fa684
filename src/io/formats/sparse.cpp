#include "io/formats/sparse.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "parallel/threads.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kEntriesPerStep = std::size_t{1} << 21;

}  // namespace

std::optional<SparseMatrix> SparseMatrix::at(hdf5::PlainFile& file, const std::string& group) {
  SparseMatrix matrix;
  matrix.starts_ = file.find(group + "/indptr");
  if (matrix.starts_ == nullptr) return std::nullopt;
  // AnnData before 0.7 used the attributes of h5sparse.
  std::string order = file.text_attribute(group, "h5sparse_format");
  const char* shape = order.empty() ? "shape" : "h5sparse_shape";
  if (order.empty()) order = file.text_attribute(group, "encoding-type");
  if (!order.starts_with("csr") && !order.starts_with("csc")) return std::nullopt;
  matrix.file_ = &file;
  matrix.by_row_ = order.starts_with("csr");
  matrix.data_ = file.find(group + "/data");
  matrix.indices_ = file.find(group + "/indices");
  matrix.array_ = {.key = group, .shape = file.integer_attribute(group, shape)};
  if (matrix.data_ != nullptr) matrix.array_.type = matrix.data_->type;
  return matrix;
}

void SparseMatrix::refuse_damaged() const {
  refuse(file_->path(), "the sparse matrix " + shown(array_.key) + " is damaged; write it again");
}

void SparseMatrix::check() const {
  for (const Array* part : {data_, indices_, starts_}) {
    if (part == nullptr || part->shape.size() != 1 || !part->type.is_number() ||
        (part != data_ && part->type.kind == ValueType::Kind::real)) {
      refuse_damaged();
    }
    file_->check(*part);
  }
  if (array_.shape.size() != 2 || data_->rows() != indices_->rows() ||
      starts_->rows() != array_.shape[by_row_ ? 0 : 1] + 1) {
    refuse_damaged();
  }
}

void SparseMatrix::read(Range rows, Destination out) const {
  std::visit(
      [&]<class T>(T* values) {
        if constexpr (std::is_arithmetic_v<T>) {
          parallel_ranges(rows.size() * array_.width(), kEntriesPerStep,
                          [&](Range part, std::size_t) {
                            std::fill(values + part.begin, values + part.end, T{});
                          });
          add_entries(rows, values);
        } else {
          refuse(file_->path(), shown(array_.key) + " is sparse; name other labels with --labels");
        }
      },
      out);
}

template <class T>
void SparseMatrix::add_entries(Range rows, T* out) const {
  const std::size_t width = array_.width();
  const Range lines = by_row_ ? rows : Range{0, width};
  const auto starts = read_values<std::int64_t>(*file_, *starts_, {lines.begin, lines.end + 1});
  if (starts.front() < 0 || !std::ranges::is_sorted(starts) ||
      std::cmp_greater(starts.back(), data_->rows())) {
    refuse_damaged();
  }
  const auto end = static_cast<std::size_t>(starts.back());
  std::size_t line = 0;
  for (auto first = static_cast<std::size_t>(starts.front()); first < end;
       first += kEntriesPerStep) {
    const Range entries{first, std::min(first + kEntriesPerStep, end)};
    const auto indices = read_values<std::int64_t>(*file_, *indices_, entries);
    const auto values = read_values<T>(*file_, *data_, entries);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      while (std::cmp_less_equal(starts[line + 1], first + k)) ++line;
      const auto index = static_cast<std::size_t>(indices[k]);
      if (index >= array_.shape[by_row_ ? 1 : 0]) refuse_damaged();
      const std::size_t row = by_row_ ? line : index - rows.begin;
      // Repeated entries add up, as in SciPy.
      if (row < rows.size()) out[row * width + (by_row_ ? index : line)] += values[k];
    }
  }
}

}  // namespace otdist::io
