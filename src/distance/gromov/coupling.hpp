#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cost/cost_matrix.hpp"

// With centred rows x and y, their squared lengths u and v, covariances Σ and Σ', and the plan's
// cross-covariance M = Σ P_ij x_i y_jᵀ, the Gromov-Wasserstein cost is
//
//   2 Σ P_ij (u_i − v_j)² + 2 (tr Σ − tr Σ')² + 4 (|Σ|² + |Σ'|² − 2 |M|²).
//
// That is concave in P, so a conditional gradient step goes all the way to the plan that maximises
// Σ P_ij (u_i v_j + 4 x_iᵀ M y_j), which is exact transport.
namespace otdist {

/// A plan's mass between two rows, numbered among all ranks' rows.
struct MovedMass {
  std::size_t row = 0;
  std::size_t column = 0;
  double mass = 0;
};

/// What the descent keeps of its present plan. Every method is collective.
class Coupling {
 public:
  /// The transport problem of the next step.
  struct Tangent {
    CostMatrix matrix;
    double scale = 0;  ///< A typical cost.
  };

  Coupling() = default;
  Coupling(const Coupling&) = delete;
  Coupling& operator=(const Coupling&) = delete;
  virtual ~Coupling() = default;

  /// |Σ|² + |Σ'|².
  [[nodiscard]] virtual double covariance_squares() const = 0;

  /// `plan` is this rank's share. The methods below need one.
  virtual void move_to(const std::vector<MovedMass>& plan) = 0;
  /// Σ P_ij u_i v_j + 2 |M|².
  [[nodiscard]] virtual double overlap() const = 0;
  [[nodiscard]] virtual Tangent tangent() const = 0;

  /// For a checkpoint: a name for what `state` gives and `restore` takes.
  [[nodiscard]] virtual std::string state_name() const = 0;
  [[nodiscard]] virtual std::vector<double> state() const = 0;
  /// Returns false if the state is not one of this problem.
  virtual bool restore(const std::vector<double>& state) = 0;
};

/// From the larger number of rows and the smaller width.
inline bool grams_suit(std::size_t rows, std::size_t width) { return rows <= width; }

// Both are collective, and measure lengths in `unit`s.

/// Keeps M, for any number of rows. Steps are as wide as `b`.
std::unique_ptr<Coupling> coupling_by_moments(const Communicator& comm, const Sample& a,
                                              const Sample& b, double unit);

/// Keeps every x_iᵀ M y_j, which for fewer rows than features is less.
std::unique_ptr<Coupling> coupling_by_grams(const Communicator& comm, const Sample& a,
                                            const Sample& b, double unit);

}  // namespace otdist
