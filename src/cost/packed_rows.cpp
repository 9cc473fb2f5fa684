#include "cost/packed_rows.hpp"

#include <bit>

#include "core/blas.hpp"
#include "core/random.hpp"
#include "cost/integer_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Rows of this length have int16 entries and, by Cauchy-Schwarz, int32 inner products.
constexpr double kQuantisedLength = 32766;

}  // namespace

double product_error(Format format, std::size_t width) {
  // Dithered rounding errs with variance 1/6 in every entry, whatever the data. This allows four
  // standard deviations in every product, where the result depends on the mean of many.
  if (format == Format::int16) return 4 * std::sqrt(2.0 / 6) / kQuantisedLength;
  return (std::sqrt(static_cast<double>(width)) + 4) * exponent_roundoff(format);
}

PackedRows::PackedRows(const Rows& rows, const std::vector<Range>& tiles, const Cloud::Whole& whole,
                       const std::vector<double>& squared_radii, Format format)
    : rows_(rows),
      centre_(whole.centre),
      format_(format),
      width_(rows.width()),
      unit_(whole.variance > 0 ? std::sqrt(whole.variance) : 1),
      tiles_(tiles),
      tile_rows_(whole.tile_rows) {
  if (format == Format::int16) quantise(squared_radii);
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

void PackedRows::quantise(const std::vector<double>& squared_radii) {
  using kernels::kPanelRows;
  const std::size_t pairs = divide_up(width_, 2);
  const std::size_t padded = round_up(width_, kernels::kQuantiseStep);
  std::vector<float> dither(padded + kDitherOffsets);
  RandomStream random(0, 0);
  for (float& offset : dither)
    offset = 0.999F * (static_cast<float>(random.bits() >> 40) * 0x1p-24F - 0.5F);

  panels_.resize(tiles_.size() * tile_rows_ * pairs);
  quanta_.assign(tiles_.size() * tile_rows_, 0);
  parallel_for(tiles_.size(), [&](std::size_t tile, std::size_t) {
    std::vector<float> scaled(padded);
    std::vector<std::int32_t> rounded(kPanelRows * padded / 2);
    for (std::size_t k = 0; k < round_up(tiles_[tile].size(), kTileStep); ++k) {
      const std::size_t row = tiles_[tile].begin + k;
      const std::size_t slot = tile * tile_rows_ + k;
      if (row < tiles_[tile].end && squared_radii[row] > 0) {
        const double quantum = std::sqrt(squared_radii[row]) / kQuantisedLength;
        quanta_[slot] = static_cast<float>(quantum / unit_);
        rows_.centred(row, centre_.data(), 1 / quantum, scaled.data());
        const std::size_t offset = hash_pair(std::bit_cast<std::uint64_t>(quantum), row);
        kernels::quantise(scaled.data(), &dither[offset % kDitherOffsets], padded,
                          &rounded[k % kPanelRows * padded / 2]);
      }
      if (k % kPanelRows + 1 < kPanelRows) continue;
      std::int32_t* panel = panels_.data() + (slot + 1 - kPanelRows) * pairs;
      for (std::size_t pair = 0; pair < pairs; ++pair) {
        for (std::size_t lane = 0; lane < kPanelRows; ++lane) {
          panel[pair * kPanelRows + lane] = rounded[lane * padded / 2 + pair];
        }
      }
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
  const auto panels_of = [&](const PackedRows& rows, std::size_t index) {
    const std::size_t first = index * rows.tile_rows_;
    return kernels::Panels{rows.panels_.data() + first * pairs, rows.quanta_.data() + first,
                           round_up(rows.tiles_[index].size(), kTileStep)};
  };
  kernels::multiply_panels(panels_of(*this, tile), panels_of(other, other_tile), pairs, out,
                           stride);
}

void PackedRows::multiply(std::size_t tile, const PackedRows& other, std::size_t other_tile,
                          double* out, std::size_t stride) const {
  multiply_reals(tile, other, other_tile, out, stride);
}

}  // namespace otdist
