#include "distance/geometry.hpp"

#include <algorithm>

#include "data/row_kernels.hpp"
#include "labels/targets.hpp"

namespace otdist {
namespace {

/// Any coupling of two classes bounds their distance: in the mean square where the inner problem
/// is one of order 2, and otherwise at its farthest rows.
std::vector<double> class_radii(const Communicator& comm, const Sample& sample,
                                const Inner& inner) {
  std::vector<double> radii(sample.classes.count());
  const bool any_order =
      std::holds_alternative<inner::Exact>(inner) || std::holds_alternative<inner::Sinkhorn>(inner);
  const std::vector<double> squared = squared_distances(sample.rows, sample.mean);
  for (std::size_t row = 0; row < squared.size(); ++row) {
    const std::uint32_t label = sample.labels[row];
    const double share = sample.weights[row] / sample.classes.masses[label];
    radii[label] =
        any_order ? std::max(radii[label], squared[row]) : radii[label] + share * squared[row];
  }
  all_reduce(comm, radii, any_order ? Reduce::max : Reduce::sum);
  for (double& radius : radii) radius = std::sqrt(radius);
  return radii;
}

Cloud cloud_of_single_labels(const Communicator& comm, const Sample& sample) {
  std::vector<std::uint32_t> labels(sample.rows.size());
  std::iota(labels.begin(), labels.end(), sum_before(comm, labels.size()));
  return make_cloud(comm, sample, labels, sample.total_rows);
}

const Prepared& side_of(const PreparedPair& data, std::size_t side) {
  return side == 0 ? data.a : data.b;
}

}  // namespace

Geometry::Geometry(const PreparedPair& data, const OtddOptions& options, double feature_spread,
                   const Accuracy& accuracy, Run& run)
    : comm_(run.comm()),
      ground_{.p = options.p,
              .feature_weight = options.feature_weight,
              .label_weight = *options.label_weight,
              .feature_cost = options.solver.feature_cost,
              .typical_feature_cost = feature_spread} {
  const bool continuous = std::holds_alternative<inner::Continuous>(options.inner);
  const bool weighs_labels = ground_.label_weight > 0;
  has_classes_ = !continuous && data.a.all.classes.count() > 0 &&
                 (weighs_labels || run.context().details.all_label_pairs);
  if (has_classes_) {
    const double share = accuracy.tolerance / 8;
    const double absolute =
        weighs_labels ? share * accuracy.scale / ground_.label_weight : kInfinity;
    labels_ = class_distances(data.a.all, data.b.all, options.inner,
                              {options.p, share, absolute, accuracy.precision}, run);
  }
  const Run::Phase phase(run, "layout");
  if (!weighs_labels) {
    clouds_ = {make_cloud(comm_, data.a.outer), make_cloud(comm_, data.b.outer)};
  } else if (continuous) {
    lay_out_targets(data, accuracy);
  } else {
    lay_out_classes(data, options.inner);
  }
}

void Geometry::lay_out_classes(const PreparedPair& data, const Inner& inner) {
  const bool mismatch = std::holds_alternative<inner::Mismatch>(inner);
  for (std::size_t side = 0; side < 2; ++side) {
    const auto& [all, outer] = side_of(data, side);
    clouds_[side] = make_cloud(comm_, outer, outer.labels, outer.classes.count());
    radii_[side] =
        mismatch ? std::vector<double>(all.classes.count(), 0.5) : class_radii(comm_, all, inner);
  }
  if (mismatch) return;
  label_offset_ = std::sqrt(kernels::squared_distance(
      data.a.all.mean.data(), data.b.all.mean.data(), data.a.all.mean.size()));
}

void Geometry::lay_out_targets(const PreparedPair& data, const Accuracy& accuracy) {
  const std::array targets = {targets_alone(comm_, data.a.outer),
                              targets_alone(comm_, data.b.outer)};
  if (ground_.feature_weight == 0) {
    clouds_ = {make_cloud(comm_, targets[0]), make_cloud(comm_, targets[1])};
    ground_ = {ground_.p, ground_.label_weight};
    return;
  }
  label_offset_ = std::abs(targets[0].mean[0] - targets[1].mean[0]);
  if (ground_.p == 2 && !ground_.feature_cost) {
    // Squares add up, so the target is one more feature.
    const double squares = square(label_offset_) + targets[0].variance + targets[1].variance;
    const double rounding = 4 * kRoundoff<float> * ground_.label_weight * squares;
    const bool may_round = accuracy.precision == Precision::automatic &&
                           rounding < 0.01 * accuracy.tolerance * accuracy.scale;
    const double factor = std::sqrt(ground_.label_weight / ground_.feature_weight);
    for (std::size_t side = 0; side < 2; ++side) {
      clouds_[side] = make_cloud(comm_, with_target_feature(comm_, side_of(data, side).outer,
                                                            targets[0].mean[0], factor, may_round));
    }
    ground_.label_weight = 0;
    return;
  }
  labels_ = target_distances(comm_, data.a.outer, data.b.outer);
  for (std::size_t side = 0; side < 2; ++side) {
    clouds_[side] = cloud_of_single_labels(comm_, side_of(data, side).outer);
    radii_[side] = all_join(comm_, squared_distances(targets[side].rows, targets[side].mean));
    for (double& radius : radii_[side]) radius = std::sqrt(radius);
  }
}

GroundCost Geometry::ground(LabelDistance* labels, std::size_t rows, std::size_t columns) const {
  GroundCost ground = ground_;
  if (ground.label_weight == 0) return ground;
  const auto radii_of = [&](std::size_t side) {
    const double offset = rows == columns ? 0 : label_offset_ / 2;
    return tabulate(radii_[side].size(), [&](std::size_t k) { return radii_[side][k] + offset; });
  };
  ground.labels = labels;
  ground.row_label_radii = radii_of(rows);
  ground.column_label_radii = radii_of(columns);
  return ground;
}

CostMatrix Geometry::cross() const {
  return CostMatrix::between(comm_, clouds_[0], clouds_[1], ground(labels_.cross.get(), 0, 1));
}

CostMatrix Geometry::within(std::size_t side) const {
  LabelDistance* labels = (side == 0 ? labels_.within_a : labels_.within_b).get();
  return CostMatrix::within(comm_, clouds_[side], ground(labels, side, side));
}

}  // namespace otdist
