#include "cost/packed_rows.hpp"

#include <bit>

#include "core/blas.hpp"
#include "core/random.hpp"
#include "cost/integer_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// About the least length of a row once it is scaled to int16: that of one with a single entry.
constexpr double kQuantisedLength = 32700;

}  // namespace

double product_error(Format format, std::size_t width) {
  // Dithered rounding errs independently in every entry, with a variance of 1/6 on average. This
  // allows four standard deviations in every product, where the result depends on the mean of many.
  if (format == Format::int16) return 4 * std::sqrt(2.0 / 6) / kQuantisedLength;
  return (std::sqrt(static_cast<double>(width)) + 4) * exponent_roundoff(format);
}

PackedRows::PackedRows(const Rows& rows, const std::vector<Range>& tiles, const Cloud::Whole& whole,
                       const std::vector<double>& squared_radii,
                       const std::vector<std::size_t>& keys, Format format)
    : rows_(rows),
      centre_(whole.centre),
      format_(format),
      width_(rows.width()),
      unit_(whole.variance > 0 ? std::sqrt(whole.variance) : 1),
      tiles_(tiles),
      tile_rows_(whole.tile_rows) {
  if (format == Format::int16) quantise(squared_radii, keys);
  if (format == Format::float32) keep_if_narrow<float>();
  if (format == Format::float64) keep_if_narrow<double>();
}

template <class Real>
void PackedRows::centre_rows(Range range, Real* out) const {
  for (std::size_t row = range.begin; row < range.end; ++row) {
    rows_.centred(row, centre_.data(), 1 / unit_, out + (row - range.begin) * width_);
  }
}

/// Centring wide rows anew for each product takes little of its time, and a copy of them might not
/// fit in memory.
template <class Real>
void PackedRows::keep_if_narrow() {
  if (width_ > 64) return;
  auto& values = std::get<Buffer<Real>>(kept_);
  values.resize(rows_.size() * width_);
  parallel_ranges(rows_.size(), 2048, [&](Range range, std::size_t) {
    centre_rows(range, values.data() + range.begin * width_);
  });
}

template <class Real>
const Real* PackedRows::tile_rows(std::size_t tile, Buffer<Real>& scratch) const {
  const auto& kept = std::get<Buffer<Real>>(kept_);
  if (!kept.empty()) return kept.data() + tiles_[tile].begin * width_;
  scratch.resize(tiles_[tile].size() * width_);
  centre_rows(tiles_[tile], scratch.data());
  return scratch.data();
}

template <class Real>
void PackedRows::multiply_reals(std::size_t tile, const PackedRows& other, std::size_t other_tile,
                                Real* out, std::size_t stride) const {
  thread_local Buffer<Real> left;
  thread_local Buffer<Real> right;
  multiply_transposed(tile_rows(tile, left), other.tile_rows(other_tile, right),
                      tiles_[tile].size(), other.tiles_[other_tile].size(), width_, out, stride);
}

float PackedRows::quantise_row(std::size_t row, double squared_radius, std::size_t key,
                               std::vector<float>& scratch, std::int32_t* pairs) {
  const double radius = std::sqrt(squared_radius);
  // The radius tells apart the rows of two clouds. As a float it does not depend on the ranks.
  RandomStream random(std::bit_cast<std::uint32_t>(static_cast<float>(radius / unit_)), key);
  // Equal rows get scales of their own, so that not even their floats err alike.
  const double share = 1 - random.uniform() / 1024;
  rows_.centred(row, centre_.data(), share / radius, scratch.data());
  const auto [scale, squared_length] =
      kernels::quantise(scratch.data(), scratch.size(), static_cast<float>(share),
                        static_cast<std::uint32_t>(random.bits()), pairs);
  const auto quantum = static_cast<float>(radius / (share * scale * unit_));
  rounded_[row] = {quantum * unit_, square(quantum * unit_) * squared_length};
  return quantum;
}

void PackedRows::quantise(const std::vector<double>& squared_radii,
                          const std::vector<std::size_t>& keys) {
  using kernels::kPanelRows;
  const std::size_t pairs = divide_up(width_, 2);
  const std::size_t padded = round_up(width_, kernels::kQuantiseStep);
  // An odd number of cache lines to a row spreads a panel over the cache's sets.
  const std::size_t stride = round_up(pairs, 16) | 16;
  panels_.resize(tiles_.size() * tile_rows_ * pairs);
  quanta_.assign(tiles_.size() * tile_rows_, 0);
  rounded_.resize(rows_.size());
  parallel_for(tiles_.size(), [&](std::size_t tile, std::size_t) {
    std::vector<float> scratch(padded);
    std::vector<std::int32_t> rounded(kPanelRows * stride);
    for (std::size_t k = 0; k < round_up(tiles_[tile].size(), kTileStep); ++k) {
      const std::size_t row = tiles_[tile].begin + k;
      const std::size_t slot = tile * tile_rows_ + k;
      if (row < tiles_[tile].end && squared_radii[row] > 0) {
        quanta_[slot] = quantise_row(row, squared_radii[row], keys[row], scratch,
                                     &rounded[k % kPanelRows * stride]);
      }
      if (k % kPanelRows + 1 < kPanelRows) continue;
      kernels::fill_panel(rounded.data(), stride, pairs,
                          panels_.data() + (slot + 1 - kPanelRows) * pairs);
    }
  });
}

void PackedRows::multiply(std::size_t tile, const PackedRows& other, std::size_t other_tile,
                          float* out, std::size_t stride) const {
  if (format_ == Format::float32) {
    multiply_reals(tile, other, other_tile, out, stride);
    return;
  }
  const std::size_t pairs = divide_up(width_, 2);
  const auto panels_of = [&](const PackedRows& rows, std::size_t index, std::size_t step) {
    const std::size_t first = index * rows.tile_rows_;
    return kernels::Panels{rows.panels_.data() + first * pairs, rows.quanta_.data() + first,
                           round_up(rows.tiles_[index].size(), step)};
  };
  kernels::multiply_panels(panels_of(*this, tile, kernels::kPanelRows / 2),
                           panels_of(other, other_tile, kTileStep), pairs, out, stride);
}

void PackedRows::multiply(std::size_t tile, const PackedRows& other, std::size_t other_tile,
                          double* out, std::size_t stride) const {
  multiply_reals(tile, other, other_tile, out, stride);
}

}  // namespace otdist
