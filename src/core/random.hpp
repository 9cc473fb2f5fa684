#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace otdist {

inline constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

/// The SplitMix64 finaliser: a bijection whose output bits each depend on all input bits.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr std::uint64_t hash_pair(std::uint64_t first, std::uint64_t second) {
  return scramble(scramble(first + kGoldenGamma) + (second + 1) * kGoldenGamma);
}

/// Random numbers that depend on a seed and a key alone. Key a stream by its task (a row, a
/// draw), never by rank or thread, and results do not depend on how the work is split.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::uint64_t key) : state_(hash_pair(seed, key)) {}

  std::uint64_t bits() { return scramble(state_ += kGoldenGamma); }

  /// In (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

}  // namespace otdist
