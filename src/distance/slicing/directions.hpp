#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "otdist/dataset.hpp"
#include "otdist/options.hpp"

namespace otdist {

/// A point uniform on the unit sphere.
void draw_on_sphere(RandomStream& random, std::span<float> out);

/// The unit vectors θ onto which a sliced measure projects. Each depends on the seed and its
/// number alone.
class Directions {
 public:
  /// Uniform on the sphere.
  Directions(std::size_t width, std::uint64_t seed);
  /// Random stacks of convolutions that reduce an image with these axes to one number. Being
  /// linear, a stack is one more θ.
  Directions(std::vector<std::size_t> axes, std::uint64_t seed);

  /// For two datasets whose prepared rows have `width` features. Refuses convolutions where the
  /// rows are not images.
  static Directions choose(Projection kind, const Origin& a, const Origin& b, std::size_t width,
                           std::uint64_t seed);

  [[nodiscard]] std::size_t width() const { return width_; }
  void draw(std::size_t number, float* theta) const;

 private:
  /// Output o of a convolution is Σ_k kernel[k] · input[starts[o] + taps[k]].
  struct Layer {
    std::vector<std::size_t> starts = {0};
    std::vector<std::size_t> taps = {0};
    std::size_t inputs = 1;
  };

  static Layer halving_layer(const std::vector<std::size_t>& axes);
  [[nodiscard]] std::vector<float> draw_stack(RandomStream& random) const;

  std::size_t width_;
  std::uint64_t seed_;
  std::vector<Layer> layers_;  ///< The last one first.
};

}  // namespace otdist
