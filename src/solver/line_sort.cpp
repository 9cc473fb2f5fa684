#include "solver/line_sort.hpp"

#include <bit>
#include <limits>

namespace otdist {
namespace {

template <class Bits>
constexpr int kSignPlace = std::numeric_limits<Bits>::digits - 1;

/// Bits that compare as unsigned integers the way the floating-point numbers do.
template <class Bits, class Real>
Bits to_ordered(Real value) {
  const auto bits = std::bit_cast<Bits>(value);
  return bits ^ (-(bits >> kSignPlace<Bits>) | Bits{1} << kSignPlace<Bits>);
}

template <class Real, class Bits>
Real from_ordered(Bits bits) {
  return std::bit_cast<Real>(bits ^ (-(~bits >> kSignPlace<Bits>) | Bits{1} << kSignPlace<Bits>));
}

}  // namespace

void LineSorter::sort_with_origins(std::span<float> points) {
  narrow_keys_.resize(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) {
    narrow_keys_[k] = std::uint64_t{to_ordered<std::uint32_t>(points[k])} << 32 | k;
  }
  sort(std::span(narrow_keys_));
  for (std::size_t k = 0; k < points.size(); ++k) {
    points[k] = from_ordered<float>(static_cast<std::uint32_t>(narrow_keys_[k] >> 32));
    origins_[k] = static_cast<std::uint32_t>(narrow_keys_[k]);
  }
}

void LineSorter::sort_with_origins(std::span<double> points) {
  wide_keys_.resize(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) {
    wide_keys_[k] = {.lo = k, .hi = to_ordered<std::uint64_t>(points[k])};
  }
  sort(std::span(wide_keys_));
  for (std::size_t k = 0; k < points.size(); ++k) {
    points[k] = from_ordered<double>(wide_keys_[k].hi);
    origins_[k] = static_cast<std::uint32_t>(wide_keys_[k].lo);
  }
}

template <class Real>
void LineSorter::sort(std::span<Real> points, std::span<const std::int64_t> masses,
                      Buffer<std::int64_t>& ends) {
  origins_.resize(points.size());
  sort_with_origins(points);
  ends.resize(points.size());
  std::int64_t sum = 0;
  for (std::size_t k = 0; k < points.size(); ++k) ends[k] = sum += masses[origins_[k]];
}

template void LineSorter::sort(std::span<float>, std::span<const std::int64_t>,
                               Buffer<std::int64_t>&);
template void LineSorter::sort(std::span<double>, std::span<const std::int64_t>,
                               Buffer<std::int64_t>&);

}  // namespace otdist
