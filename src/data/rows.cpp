#include "data/rows.hpp"

#include <cstring>

#include "data/row_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {

Rows::Rows(const Features& features)
    : starts_(features.rows),
      width_(features.width),
      doubles_(std::holds_alternative<const double*>(features.values)),
      owner_(features.owner) {
  std::visit(
      [&](const auto* values) {
        for (std::size_t row = 0; row < size(); ++row) starts_[row] = values + row * width_;
      },
      features.values);
}

void Rows::centred(std::size_t row, const double* centre, double scale, float* out) const {
  visit(row, [&](const auto* x) { kernels::centre(x, centre, scale, width_, out); });
}

void Rows::centred(std::size_t row, const double* centre, double scale, double* out) const {
  visit(row, [&](const auto* x) { kernels::centre(x, centre, scale, width_, out); });
}

void Rows::add_to(std::size_t row, double weight, double* sum) const {
  visit(row, [&](const auto* x) { kernels::add_scaled(x, weight, width_, sum); });
}

double Rows::squared_distance(std::size_t row, const double* point) const {
  return visit(row, [&](const auto* x) { return kernels::squared_distance(x, point, width_); });
}

double Rows::squared_distance(std::size_t row, const Rows& other, std::size_t other_row) const {
  return visit(row, [&](const auto* x) {
    return other.visit(other_row,
                       [&](const auto* y) { return kernels::squared_distance(x, y, width_); });
  });
}

Rows Rows::select(std::span<const std::size_t> rows) const {
  Rows chosen;
  chosen.width_ = width_;
  chosen.doubles_ = doubles_;
  chosen.owner_ = owner_;
  chosen.starts_.reserve(rows.size());
  for (const std::size_t row : rows) chosen.starts_.push_back(starts_[row]);
  return chosen;
}

std::size_t Rows::row_bytes() const { return width_ * (doubles_ ? sizeof(double) : sizeof(float)); }

void Rows::pack(std::byte* out) const {
  const std::size_t bytes = row_bytes();
  if (bytes == 0) return;
  parallel_ranges(size(), (1U << 18) / bytes, [&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      std::memcpy(out + row * bytes, starts_[row], bytes);
    }
  });
}

Rows Rows::over(Buffer<std::byte> bytes, std::size_t count) const {
  Rows rows = select({});
  auto kept = std::make_shared<const Buffer<std::byte>>(std::move(bytes));
  rows.starts_.resize(count);
  for (std::size_t row = 0; row < count; ++row)
    rows.starts_[row] = kept->data() + row * row_bytes();
  rows.owner_ = std::move(kept);
  return rows;
}

Rows Rows::forward(const Route& route) const {
  if (route.comm().size() == 1) return *this;
  Buffer<std::byte> sent(size() * row_bytes());
  select(route.order()).pack(sent.data());
  Buffer<std::byte> received(route.arrivals() * row_bytes());
  route.forward_packed(sent.data(), received.data(), row_bytes());
  return over(std::move(received), route.arrivals());
}

Rows Rows::backward(const Route& route) const {
  if (route.comm().size() == 1) return *this;
  const std::vector<std::size_t>& order = route.order();
  Buffer<std::byte> replies(size() * row_bytes());
  pack(replies.data());
  Buffer<std::byte> received(order.size() * row_bytes());
  route.backward_packed(replies.data(), received.data(), row_bytes());
  std::vector<std::size_t> place(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) place[order[k]] = k;
  return over(std::move(received), order.size()).select(place);
}

Rows Rows::all_join(const Communicator& comm) const {
  if (comm.size() == 1) return *this;
  const std::vector<std::size_t> counts = all_gather(comm, size());
  Buffer<std::byte> all(total_of(counts) * row_bytes());
  const std::size_t before = total_of({counts.data(), static_cast<std::size_t>(comm.rank())});
  std::byte* mine = all.data() + before * row_bytes();
  pack(mine);
  raw::all_gather(comm, mine, all.data(), counts, row_bytes());
  return over(std::move(all), total_of(counts));
}

}  // namespace otdist
