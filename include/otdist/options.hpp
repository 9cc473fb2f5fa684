#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace otdist {

struct Features;

struct KMeans {
  int clusters = 0;
};
struct Dbscan {
  std::optional<double> radius;
  std::optional<int> min_points;
};
/// How to label an unlabelled dataset. By default it is never done.
using Clustering = std::variant<std::monostate, KMeans, Dbscan>;

enum class Preprocess : std::uint8_t { none, unit, standardize };

/// Which rows take part, and in what form.
struct DataOptions {
  struct Side {
    std::vector<std::string> classes;  ///< Empty keeps all.
    Clustering cluster;
    std::int64_t min_class_size = 1;
    /// Rows of the outer problem. Class statistics still use all rows.
    std::optional<std::int64_t> max_samples;
  };

  Side a;
  Side b;
  Preprocess preprocess = Preprocess::none;
  std::uint64_t seed = 0;
};

enum class MatrixRoot : std::uint8_t { eigen, newton_schulz };

/// The ways to measure the distance between two labels.
namespace inner {
struct Gaussian {
  MatrixRoot root = MatrixRoot::eigen;
};
struct Diagonal {};
struct Means {};
struct UpperBound {};
struct Exact {
  std::optional<double> p;  ///< Default: the outer p.
};
struct Sinkhorn {
  std::optional<double> p;
  std::optional<double> epsilon;
  bool debias = true;
};
struct Mismatch {};
struct Continuous {};
}  // namespace inner

using Inner = std::variant<inner::Gaussian, inner::Diagonal, inner::Means, inner::UpperBound,
                           inner::Exact, inner::Sinkhorn, inner::Mismatch, inner::Continuous>;

enum class Outer : std::uint8_t { sinkhorn, exact };

/// `automatic` uses narrow numbers wherever the bounds still meet the tolerance.
enum class Precision : std::uint8_t { automatic, float64 };

/// Writes the cost of each row of `a` against each row of `b` to `out`, row-major. The rows are
/// doubles, and the costs must not be negative. It is called on the calling thread.
using FeatureCost = std::function<void(const Features& a, const Features& b, double* out)>;

struct SolverOptions {
  Outer outer = Outer::sinkhorn;
  std::optional<double> epsilon;  ///< In units of cost. Default: a thousandth of the scale.
  bool debias = true;
  /// The bounds end at most this times min(cross term, scale) apart. Default: 1e-4, and 1e-6
  /// for exact transport.
  std::optional<double> tolerance;
  std::int64_t max_iterations = 1'000'000;
  Precision precision = Precision::automatic;
  /// In place of |x − x'|^p between the datasets' rows; label distances stay Euclidean. Its values
  /// are stored, at 8 bytes for each pair of rows, shared among the ranks.
  FeatureCost feature_cost;

  [[nodiscard]] double resolved_tolerance() const {
    return tolerance.value_or(outer == Outer::exact ? 1e-6 : 1e-4);
  }
};

/// Transport between the features alone.
struct TransportOptions {
  double p = 2;
  SolverOptions solver;
  DataOptions data;
};

struct OtddOptions {
  double p = 2;
  double feature_weight = 1;
  /// Default: the weight at which labels count as much as features.
  std::optional<double> label_weight;
  Inner inner;
  SolverOptions solver;
  DataOptions data;
};

struct OtceOptions {
  double p = 1;
  /// Of the domain difference, of the task difference, and the constant.
  std::array<double, 3> coefficients = {-0.5, -0.5, 0};
  SolverOptions solver;
  DataOptions data;
};

struct JcOtceOptions {
  double p = 2;
  double gamma = 0.5;  ///< The features' share of the ground cost.
  Inner inner;
  SolverOptions solver;
  DataOptions data;
};

enum class Projection : std::uint8_t { linear, conv };
enum class MomentOrders : std::uint8_t { fixed, poisson };

struct SlicedOptions {
  double p = 2;
  std::int64_t projections = 1'000;
  Projection projection = Projection::linear;
  DataOptions data;
};

struct SotddOptions {
  double p = 2;
  std::int64_t projections = 10'000;
  Projection projection = Projection::linear;
  int moments = 8;
  MomentOrders moment_orders = MomentOrders::fixed;
  DataOptions data;
};

struct GromovOptions {
  double tolerance = 1e-4;
  std::int64_t max_iterations = 1'000'000;
  DataOptions data;
};

}  // namespace otdist
