#include "labels/label_distances.hpp"

#include <array>
#include <optional>
#include <utility>

#include "labels/class_points.hpp"
#include "labels/gaussian_pairs.hpp"
#include "labels/pair_table.hpp"
#include "labels/transport_pairs.hpp"

namespace otdist {
namespace {

/// With fewer label pairs, solving even all of them takes little time and memory.
constexpr std::size_t kManyPairs = 250'000;

/// Which datasets give a term its rows and its columns: 0 for A, 1 for B.
struct Term {
  std::size_t rows;
  std::size_t columns;
};

using FactorsOfBoth = std::array<std::shared_ptr<const ClassFactors>, 2>;

class ClassDistance final : public LabelDistance {
 public:
  /// Without a `method`, the points give the distance itself.
  ClassDistance(std::shared_ptr<const PointsOfBoth> points, Term term, double cap,
                std::unique_ptr<PairMethod> method, Run& run)
      : points_(std::move(points)), term_(term), cap_(cap) {
    if (!method) return;
    table_.emplace(std::move(method), term.rows == term.columns, run);
    table_->resume(std::string("label pairs ") + "AB"[term.rows] + "AB"[term.columns]);
  }

  LabelPoints points(Side side, std::span<const std::uint32_t> labels) override {
    return (*points_)[side == Side::row ? term_.rows : term_.columns].fetch(labels);
  }
  /// For the rows and the columns.
  void offer_thin(FactorsOfBoth factors) { factors_ = std::move(factors); }
  ThinFactors thin_factors(Side side, std::span<const std::uint32_t> labels) override {
    return factors_[0] ? thin_factors_of(*factors_[side == Side::row ? 0 : 1], labels)
                       : ThinFactors{};
  }
  [[nodiscard]] double cap() const override { return cap_; }
  [[nodiscard]] bool closed_form() const override { return !table_; }

  std::vector<Interval> solve(std::span<const LabelPair> pairs) override {
    if (!table_) throw std::logic_error("a label distance in closed form has no pairs to solve");
    return table_->solve(pairs);
  }
  [[nodiscard]] std::vector<LabelPair> known_pairs() const override {
    return table_ ? table_->known_pairs() : std::vector<LabelPair>();
  }

 private:
  std::shared_ptr<const PointsOfBoth> points_;
  Term term_;
  double cap_;
  std::optional<PairTable> table_;
  FactorsOfBoth factors_;
};

/// Builds the three terms for each kind of `Inner`.
struct Builder {
  const Sample& a;
  const Sample& b;
  const LabelAccuracy& accuracy;
  Run& run;

  [[nodiscard]] LabelDistances terms(PointsOfBoth points, double cap,
                                     FunctionRef<std::unique_ptr<PairMethod>(Term)> method_for,
                                     FactorsOfBoth factors = {}) const {
    const auto shared = std::make_shared<const PointsOfBoth>(std::move(points));
    const auto make = [&](Term term) {
      return std::make_unique<ClassDistance>(shared, term, cap, method_for(term), run);
    };
    // A self term needs only the nearest classes, which any bound finds.
    auto cross = make({0, 1});
    if (a.classes.count() * b.classes.count() >= kManyPairs) cross->offer_thin(std::move(factors));
    return {std::move(cross), make({0, 0}), make({1, 1})};
  }

  [[nodiscard]] LabelDistances closed_form(PointsOfBoth points, double cap = kInfinity) const {
    return terms(std::move(points), cap, [](Term) { return nullptr; });
  }

  [[nodiscard]] ClassMoments moments_of(const Sample& sample, Variances variances) const {
    return class_moments(run.comm(), sample, a.mean, variances);
  }

  [[nodiscard]] LabelDistances between_means(bool add_variances) const {
    return closed_form({mean_points(moments_of(a, Variances::total), add_variances, run.comm()),
                        mean_points(moments_of(b, Variances::total), add_variances, run.comm())});
  }

  [[nodiscard]] LabelDistances by_transport(const InnerProblem& problem) const {
    const std::array members = {std::make_shared<const ClassMembers>(a, run),
                                std::make_shared<const ClassMembers>(b, run)};
    PointsOfBoth points = {bounding_points(a, a.mean, problem, run.comm()),
                           bounding_points(b, a.mean, problem, run.comm())};
    LabelDistances distances = terms(std::move(points), kInfinity, [&](Term term) {
      return transport_pairs(members[term.rows], members[term.columns], problem, run);
    });
    distances.resolved_options.emplace_back("inner-p", problem.q);
    return distances;
  }

  LabelDistances operator()(inner::Gaussian gaussian) const {
    const BuresOptions options{accuracy.p, accuracy.relative, accuracy.absolute, accuracy.precision,
                               gaussian.root};
    const auto fit = [&](const Sample& sample) {
      return std::make_shared<const ClassFactors>(sample, a.mean, options.relative_slack(), run);
    };
    const std::array factors = {fit(a), fit(b)};
    // The distance between the covariances' diagonals bounds theirs from below.
    PointsOfBoth points = {ClassPoints{factors[0]->marginals()},
                           ClassPoints{factors[1]->marginals()}};
    return terms(
        std::move(points), kInfinity,
        [&](Term term) {
          return gaussian_pairs(factors[term.rows], factors[term.columns], options);
        },
        factors);
  }

  LabelDistances operator()(inner::Diagonal /*kind*/) const {
    const auto points_of = [&](const Sample& sample) {
      return ClassPoints{
          store_means_and_deviations(run.comm(), moments_of(sample, Variances::per_feature))};
    };
    return closed_form({points_of(a), points_of(b)});
  }
  LabelDistances operator()(inner::Means /*kind*/) const { return between_means(false); }
  LabelDistances operator()(inner::UpperBound /*kind*/) const { return between_means(true); }
  LabelDistances operator()(inner::Mismatch /*kind*/) const {
    return closed_form(name_points(a.classes, b.classes, run.comm()), 1);
  }

  LabelDistances operator()(const inner::Exact& exact) const {
    return by_transport(inner_problem(a, b, exact, accuracy));
  }
  LabelDistances operator()(const inner::Sinkhorn& sinkhorn) const {
    const InnerProblem problem = inner_problem(a, b, sinkhorn, accuracy);
    LabelDistances distances = by_transport(problem);
    distances.resolved_options.emplace_back("inner-epsilon", problem.epsilon);
    return distances;
  }
  LabelDistances operator()(inner::Continuous /*kind*/) const {
    throw std::logic_error("continuous labels form no classes");
  }
};

}  // namespace

LabelDistances class_distances(const Sample& a, const Sample& b, const Inner& inner,
                               const LabelAccuracy& accuracy, Run& run) {
  const Run::Phase phase(run, "class statistics");
  return std::visit(Builder{a, b, accuracy, run}, inner);
}

}  // namespace otdist
