#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/class_store.hpp"
#include "parallel/run.hpp"

namespace otdist {

class SolvedPairs;

/// A class's Gaussian: a mean, and a matrix F with covariance FᵀF. It borrows its numbers.
struct Factor {
  const double* mean = nullptr;  ///< Less the origin.
  std::size_t width = 0;
  std::size_t rank = 0;  ///< The rows of F. None if the class is one point.
  double norm = 0;       ///< Frobenius, of F.
  /// Bounds the Wasserstein distance from this Gaussian to the class's true one.
  double slack = 0;

  /// F comes from these rows: those of the class, if `origin` is set, else its own.
  const ClassRows* source = nullptr;
  Range rows;
  const double* origin = nullptr;
  double scale = 0;  ///< Brings them to norm 1.

  /// Writes the rows of F / norm `stride` apart, with zeros between them.
  template <class Real>
  void write(Real* out, std::size_t stride, std::vector<double>& scratch) const;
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
    ClassRows marginals_;
    ClassRows plain_;
    ClassRows compressed_;
    std::vector<Factor> factors_;
  };

  /// Collective. `relative_slack` is as for `compress_rows`. A sample without classes counts as
  /// one, whose `marginals` have a single deviation.
  ClassFactors(const Sample& sample, const std::vector<double>& origin, double relative_slack,
               const Run& run);

  /// Multiplies every covariance by `factor`.
  void inflate(double factor) { inflation_ *= factor; }

  [[nodiscard]] std::size_t count() const { return norms_.size(); }
  [[nodiscard]] std::size_t width() const { return origin_.size(); }
  /// As from `store_means_and_deviations`, with one for each feature.
  [[nodiscard]] const ClassStore& marginals() const { return marginals_; }
  [[nodiscard]] std::size_t rank_of(std::size_t label) const;
  [[nodiscard]] std::size_t bytes_of(std::size_t label) const;
  /// Shared with other runs on this dataset. Null without a `FactorCache`.
  [[nodiscard]] SolvedPairs* solved() const { return solved_.get(); }

  /// Collective.
  [[nodiscard]] Fetched fetch(std::span<const std::uint32_t> labels) const {
    return {*this, labels};
  }

 private:
  std::vector<double> origin_;
  std::vector<double> norms_;
  std::vector<double> slacks_;
  double inflation_ = 1;
  ClassStore marginals_;
  ClassStore plain_;
  ClassStore compressed_;
  std::shared_ptr<SolvedPairs> solved_;
};

}  // namespace otdist
