#include "cost/kernel_sum.hpp"

#include <algorithm>

#include "cost/sweeper.hpp"
#include "cost/tile_kernels.hpp"

namespace otdist {
namespace {

/// Exponents below minus this are lost in the rounding of float64.
constexpr double kDepth = 40;

class KernelSum final : public TileConsumer {
 public:
  explicit KernelSum(const CostMatrix& matrix)
      : matrix_(matrix), sums_(matrix.rows().tiles.size()) {}

  [[nodiscard]] double floor(std::size_t /*row_tile*/, std::size_t /*column_tile*/) const override {
    return -kDepth;
  }

  void take(const AnyTile& tile, std::size_t /*thread*/) override {
    std::visit([&](const auto& typed) { add(typed); }, tile);
  }

  [[nodiscard]] double total() const {
    return static_cast<double>(std::reduce(sums_.begin(), sums_.end()));
  }

 private:
  template <class Real>
  void add(const Tile<Real>& tile) {
    // As shares of the heaviest, equal weights lose nothing to rounding.
    const auto given =
        std::span(matrix_.columns().weights).subspan(tile.columns.begin, tile.columns.size());
    const double heaviest = std::ranges::max(given);
    std::vector<Real> weights(tile.padded_columns);
    std::ranges::transform(given, weights.begin(), [&](double w) { return w / heaviest; });
    long double sum = 0;
    for (std::size_t i = tile.rows.begin; i < tile.rows.end; ++i) {
      sum += matrix_.rows().weights[i] *
             kernels::weighted_exponentials<Real>(tile.row(i), weights.data(), 0, weights.size());
    }
    sums_[tile.row_tile] += heaviest * sum;
  }

  const CostMatrix& matrix_;
  std::vector<long double> sums_;  ///< By row tile.
};

/// Tiles understate each distance by half its shortfall, which these potentials put back.
LineValues unbiasing_potentials(const CostMatrix& matrix, const FeatureTiles& features) {
  LineValues potentials{std::vector<double>(matrix.rows().size()),
                        std::vector<double>(matrix.columns().size())};
  if (potentials.rows.empty() || potentials.columns.empty()) return potentials;
  for (std::size_t i = 0; i < potentials.rows.size(); ++i) {
    potentials.rows[i] = -features.shortfall(i, 0) / 2;
  }
  for (std::size_t j = 0; j < potentials.columns.size(); ++j) {
    potentials.columns[j] = (features.shortfall(0, 0) - features.shortfall(0, j)) / 2;
  }
  return potentials;
}

}  // namespace

double kernel_mean(const CostMatrix& matrix, double scale, Format format, Run& run) {
  Sweeper sweeper(matrix, format);
  KernelSum sum(matrix);
  sweeper.sweep(unbiasing_potentials(matrix, sweeper.features()), {.epsilon = scale}, sum, run);
  ++run.passes;
  if (!matrix.symmetric()) return all_sum(matrix.comm(), sum.total());
  long double diagonal = 0;
  for (const double weight : matrix.rows().piece.weights) diagonal += square(weight);
  return all_sum(matrix.comm(), 2 * sum.total() + static_cast<double>(diagonal));
}

double kernel_mean_error(const Communicator& comm, const Cloud& cloud, double scale,
                         Format format) {
  const double error = product_error(format, cloud.rows.width());
  const std::vector<double> radii = squared_distances(cloud.rows, cloud.whole->centre);
  double farthest = 0;
  double squares = 0;
  for (std::size_t k = 0; k < radii.size(); ++k) {
    farthest = std::max(farthest, radii[k] / scale);
    squares += square(cloud.weights[k] * (radii[k] / scale + 0.5));
  }
  if (format == Format::float64)
    return error * cloud.whole->variance / scale + 8 * kRoundoff<double>;
  if (error * all_max(comm, farthest) > 0.01) return kInfinity;
  // Dithered rows err independently of each other, but equal rows round to equal floats.
  const double share =
      format == Format::int16 ? std::sqrt(all_sum(comm, squares)) : cloud.whole->variance / scale;
  return error * share + 2 * kRoundoff<float>;
}

}  // namespace otdist
