#include "distance/plan/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/sorted.hpp"
#include "core/words.hpp"
#include "otdist/error.hpp"
#include "parallel/memory.hpp"

namespace otdist {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// A pair is named only if it takes this much of its smaller class, against the pair that takes
/// most: an entropic plan moves a trace between any two.
constexpr double kFairShare = 0.01;

Vector distances_from_points(LabelDistance& labels, const std::vector<LabelPair>& pairs) {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> columns;
  for (const LabelPair pair : pairs) {
    rows.push_back(pair.row);
    columns.push_back(pair.column);
  }
  sort_unique(rows);
  sort_unique(columns);
  const LabelPoints from = labels.points(Side::row, rows);
  const LabelPoints to = labels.points(Side::column, columns);
  return tabulate(pairs.size(), [&](std::size_t k) {
    const std::size_t i = place_in(rows, pairs[k].row);
    const std::size_t j = place_in(columns, pairs[k].column);
    const double squared =
        from.points.squared_distance(i, to.points, j) + from.extras[i] + to.extras[j];
    return std::sqrt(std::min(squared, labels.cap()));
  });
}

Vector distances_of(LabelDistance* labels, const std::vector<LabelPair>& pairs) {
  if (labels == nullptr) return Vector(pairs.size(), kNan);
  if (labels->closed_form()) return distances_from_points(*labels, pairs);
  const std::vector<Interval> squares = labels->solve(pairs);
  return tabulate(pairs.size(), [&](std::size_t k) {
    return squares[k].lower > 0 ? std::sqrt(squares[k].middle()) : 0;
  });
}

/// `masses` with a 0 for every other pair of this rank's row classes.
std::vector<PairMass> with_all_pairs(const CrossPlan& plan, const std::vector<PairMass>& masses) {
  const Communicator& comm = plan.run().comm();
  const std::size_t columns = plan.sample(1).classes.count();
  const Range rows =
      even_share(plan.sample(0).classes.count(), static_cast<std::size_t>(comm.rank()),
                 static_cast<std::size_t>(comm.size()));
  std::vector<PairMass> all;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::uint32_t column = 0; column < columns; ++column) {
      all.push_back({{static_cast<std::uint32_t>(row), column}, 0});
    }
  }
  for (const auto& [pair, mass] : masses) {
    all[(pair.row - rows.begin) * columns + pair.column].mass = mass;
  }
  return all;
}

template <class T, class Placed = T>
std::vector<Placed> by_input_row(const Communicator& comm, const Sample& sample,
                                 const std::vector<T>& values, std::size_t rows_passed,
                                 Placed absent = kNan) {
  const std::size_t first = sum_before(comm, rows_passed);
  std::vector<Placed> placed(rows_passed, absent);
  for (std::size_t row = 0; row < values.size(); ++row) {
    placed[static_cast<std::size_t>(sample.input_rows[row]) - first] =
        static_cast<Placed>(values[row]);
  }
  return placed;
}

}  // namespace

std::vector<ClassPair> with_distances(std::span<const PairMass> masses, LabelDistance* labels) {
  std::vector<LabelPair> wanted(masses.size());
  std::ranges::transform(masses, wanted.begin(), &PairMass::pair);
  const Vector distances = distances_of(labels, wanted);
  std::vector<ClassPair> pairs(masses.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    pairs[k] = {wanted[k].row, wanted[k].column, masses[k].mass, distances[k]};
  }
  return pairs;
}

void name_extreme_pairs(const CrossPlan& plan, std::span<const ClassPair> pairs, Result& result) {
  const Communicator& comm = plan.run().comm();
  const Classes& a = plan.sample(0).classes;
  const Classes& b = plan.sample(1).classes;
  const auto share = [&](const ClassPair& pair) {
    return pair.mass / std::min(a.masses[pair.a], b.masses[pair.b]);
  };
  double most = 0;
  for (const ClassPair& pair : pairs) most = std::max(most, share(pair));
  const double fair = kFairShare * all_max(comm, most);

  const auto extreme = [&](double sign) -> std::optional<NamedPair> {
    const auto key = [&](const ClassPair& pair) {
      return std::pair(sign * pair.distance, pair.mass);
    };
    std::vector<ClassPair> best;
    for (const ClassPair& pair : pairs) {
      if (share(pair) >= fair && (best.empty() || key(pair) > key(best[0]))) best = {pair};
    }
    best = all_join(comm, best);
    if (best.empty()) return std::nullopt;
    const ClassPair pair = std::ranges::max(best, {}, key);
    return NamedPair{a.names[pair.a], b.names[pair.b], pair.distance, pair.mass};
  };
  result.closest_classes = extreme(-1);
  result.farthest_classes = extreme(1);
}

void refuse_unless_all_pairs_fit(const Classes& a, const Classes& b, const Context& context) {
  constexpr double kBytesPerPair = 128;
  const std::size_t rows = divide_up(a.count(), static_cast<std::size_t>(context.comm.size()));
  const double need = kBytesPerPair * static_cast<double>(rows * b.count());
  const auto budget = static_cast<double>(memory_budget(context));
  if (need <= budget) return;
  throw InputError(fmt::format(
      "--all-label-pairs needs about {} per rank for {} by {} classes, and each may use {}; leave "
      "it out, or run on more ranks",
      readable_bytes(need), a.count(), b.count(), readable_bytes(budget)));
}

Details details_of(CrossPlan& plan, LabelDistance* labels, std::array<std::size_t, 2> rows_passed) {
  const Communicator& comm = plan.run().comm();
  const DetailRequest& request = plan.run().context().details;
  const CrossPlan::RowValues potentials = plan.potentials();
  const CrossPlan::RowValues shares = plan.cost_shares();
  Details details;
  for (std::size_t side = 0; side < 2; ++side) {
    const Sample& sample = plan.sample(side);
    details.sides[side] = {sample.classes.names,
                           by_input_row(comm, sample, potentials[side], rows_passed[side]),
                           by_input_row(comm, sample, shares[side], rows_passed[side])};
    if (sample.classes.count() == 0) continue;
    details.sides[side].row_classes =
        by_input_row(comm, sample, sample.labels, rows_passed[side], std::int32_t{-1});
  }
  if (plan.sample(0).classes.count() > 0) {
    const std::vector<PairMass>& masses = plan.class_masses();
    details.class_pairs = request.all_label_pairs
                              ? with_distances(with_all_pairs(plan, masses), labels)
                              : with_distances(masses, labels);
  }
  if (request.plan) {
    details.plan = plan.entries();
    details.plan_is_sample = !plan.listed();
  }
  for (const Interval bounds : plan.transport().history) {
    details.history.push_back({bounds.lower, bounds.upper});
  }
  return details;
}

}  // namespace otdist
