#include "distance/slicing/directions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/axes.hpp"
#include "data/columns.hpp"
#include "distance/slicing/kernels.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

constexpr std::uint64_t kDirectionStream = 0x7468657461;

void normalise(std::span<float> values) {
  const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                               [](double x) { return x * x; });
  const double scale = 1 / std::sqrt(squares);
  for (float& x : values) x = static_cast<float>(x * scale);
}

/// Adds an innermost axis of `length` to flat `offsets`, with `count` places `step` apart on it.
std::vector<std::size_t> with_axis(const std::vector<std::size_t>& offsets, std::size_t length,
                                   std::size_t count, std::size_t step) {
  std::vector<std::size_t> extended;
  extended.reserve(offsets.size() * count);
  for (const std::size_t offset : offsets) {
    for (std::size_t k = 0; k < count; ++k) extended.push_back(offset * length + k * step);
  }
  return extended;
}

}  // namespace

void draw_on_sphere(RandomStream& random, std::span<float> out) {
  kernels::draw_normals(random, out);
  normalise(out);
}

Directions::Directions(std::size_t width, std::uint64_t seed)
    : width_(width), seed_(hash_pair(seed, kDirectionStream)) {}

Directions::Directions(std::vector<std::size_t> axes, std::uint64_t seed)
    : Directions(product_of(axes), seed) {
  for (std::erase(axes, 1); !axes.empty(); std::erase(axes, 1)) {
    layers_.insert(layers_.begin(), halving_layer(axes));
    for (std::size_t& length : axes) length /= 2;
  }
}

Directions Directions::choose(Projection kind, const Origin& a, const Origin& b, std::size_t width,
                              std::uint64_t seed) {
  if (kind == Projection::linear) return {width, seed};
  std::vector<std::size_t> axes = image_axes(a).size() > 1 ? image_axes(a) : image_axes(b);
  if (axes.size() < 2) {
    throw InputError(
        "--projection conv needs rows with two or more image axes, and both datasets have flat "
        "rows; store them as rows x height x width, or use --projection linear");
  }
  if (product_of(axes) != width) {
    throw InputError(
        "--projection conv needs whole images, and the rows do not fill their image axes "
        "(--preprocess standardize drops constant pixels); use --projection linear");
  }
  return {std::move(axes), seed};
}

// Stride 2 on every axis. The kernel spans 2 on an even axis and 3 on an odd one, so no input is
// left out, and three colour channels merge in the first layer wherever their axis is.
Directions::Layer Directions::halving_layer(const std::vector<std::size_t>& axes) {
  Layer layer;
  for (const std::size_t length : axes) {
    layer.starts = with_axis(layer.starts, length, length / 2, 2);
    layer.taps = with_axis(layer.taps, length, 2 + length % 2, 1);
    layer.inputs *= length;
  }
  return layer;
}

// θ is the gradient of the stack's one output, so it is built from the last layer back.
std::vector<float> Directions::draw_stack(RandomStream& random) const {
  std::vector<float> gradient = {1};
  for (const Layer& layer : layers_) {
    std::vector<float> kernel(layer.taps.size());
    draw_on_sphere(random, kernel);
    std::vector<float> earlier(layer.inputs);
    for (std::size_t tap = 0; tap < kernel.size(); ++tap) {
      for (std::size_t output = 0; output < gradient.size(); ++output) {
        earlier[layer.starts[output] + layer.taps[tap]] += kernel[tap] * gradient[output];
      }
    }
    gradient = std::move(earlier);
  }
  normalise(gradient);
  return gradient;
}

void Directions::draw(std::size_t number, float* theta) const {
  RandomStream random(seed_, number);
  if (layers_.empty()) {
    draw_on_sphere(random, {theta, width_});
  } else {
    std::ranges::copy(draw_stack(random), theta);
  }
}

}  // namespace otdist
