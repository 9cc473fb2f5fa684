#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/class_moments.hpp"
#include "data/class_store.hpp"
#include "parallel/run.hpp"

namespace otdist {

/// A class's Gaussian: a mean, and a matrix F with covariance FᵀF. It borrows its numbers.
struct Factor {
  const double* mean = nullptr;  ///< Less the origin.
  std::size_t width = 0;
  std::size_t rank = 0;  ///< The rows of F. None if the class is one point.
  double norm = 0;       ///< Frobenius, of F.
  /// Bounds the Wasserstein distance from this Gaussian to the class's true one.
  double slack = 0;

  /// Row k of F / norm is (row − centre) · √weight · scale, for row `first` + k of `source`.
  const ClassRows* source = nullptr;
  std::size_t first = 0;
  const double* centre = nullptr;
  double scale = 0;

  /// Writes the rows of F / norm `stride` apart, with zeros between them.
  template <class Real>
  void write(Real* out, std::size_t stride) const;
};

/// The Gaussians of all classes of a dataset, each kept by its owner. The rows of a class that has
/// no more of them than features are its factor as they are, and on one rank are not copied.
class ClassFactors {
 public:
  /// Factors, with the numbers that they borrow.
  class Fetched {
   public:
    Fetched(const ClassFactors& all, std::span<const std::uint32_t> labels);
    Fetched(const Fetched&) = delete;
    Fetched& operator=(const Fetched&) = delete;
    ~Fetched() = default;

    const Factor& operator[](std::size_t index) const { return factors_[index]; }

   private:
    ClassRows heads_;
    ClassRows plain_;
    ClassRows compressed_;
    std::vector<Factor> factors_;
  };

  /// Collective. `relative_slack` is as for `compress_rows`.
  ClassFactors(const Sample& sample, const ClassMoments& moments, double relative_slack,
               const Run& run);

  /// Multiplies every covariance by `factor`.
  void inflate(double factor) { inflation_ *= factor; }

  [[nodiscard]] std::size_t count() const { return norms_.size(); }
  [[nodiscard]] std::size_t width() const { return zeros_.size(); }
  [[nodiscard]] std::size_t rank_of(std::size_t label) const;
  [[nodiscard]] std::size_t bytes_of(std::size_t label) const;

  /// Collective.
  [[nodiscard]] Fetched fetch(std::span<const std::uint32_t> labels) const {
    return {*this, labels};
  }

 private:
  std::vector<double> zeros_;
  std::vector<double> norms_;
  std::vector<double> slacks_;
  double inflation_ = 1;
  ClassStore heads_;  ///< The mean, then the point that `plain_` rows are centred on.
  ClassStore plain_;
  ClassStore compressed_;
};

}  // namespace otdist
