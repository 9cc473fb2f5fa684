#include "labels/transport_pairs.hpp"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "otdist/error.hpp"
#include "parallel/collectives.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "solver/transport.hpp"

namespace otdist {
namespace {

/// The classes of a batch. Each is laid out by the first thread that needs it.
class FetchedClasses {
 public:
  explicit FetchedClasses(ClassRows fetched) : rows(std::move(fetched)), clouds_(rows.groups()) {}

  const ClassCloud& cloud(std::size_t group, const InnerProblem& problem) {
    Slot& slot = clouds_[group];
    const std::scoped_lock lock(slot.mutex);
    Run alone;
    return slot.cloud ? *slot.cloud
                      : slot.cloud.emplace(lay_out_class(rows, group, problem, alone));
  }

  const ClassRows rows;

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<ClassCloud> cloud;
  };

  std::vector<Slot> clouds_;
};

class TransportPairs final : public PairMethod {
 public:
  TransportPairs(std::shared_ptr<const ClassMembers> rows,
                 std::shared_ptr<const ClassMembers> columns, const InnerProblem& problem,
                 const Run& run)
      : rows_(std::move(rows)),
        columns_(std::move(columns)),
        problem_(problem),
        context_(run.context()) {
    context_.on_progress = nullptr;
  }

  [[nodiscard]] std::vector<std::size_t> bytes(Side side) const override {
    const ClassMembers& members = side == Side::row ? *rows_ : *columns_;
    std::vector<std::size_t> sizes(members.sizes.size());
    for (std::size_t label = 0; label < sizes.size(); ++label) {
      sizes[label] = members.store.bytes_of(label);
    }
    return sizes;
  }

  [[nodiscard]] double cost(LabelPair pair) const override {
    const std::size_t rows = rows_->sizes[pair.row];
    const std::size_t columns = columns_->sizes[pair.column];
    const auto entries = static_cast<double>(rows * columns);
    const auto features = static_cast<double>(width());
    if (SmallPairSolver::suits(problem_, rows, columns, width())) {
      return (problem_.epsilon > 0 ? 10 : 1) * (500 + entries * (30 + features / 12));
    }
    const double per_entry = width() > 16 ? 3 + features / 200 : 0.5;
    return 2e5 + 1e4 * static_cast<double>(rows + columns) + entries * per_entry;
  }

  void with_classes(std::span<const std::uint32_t> rows, std::span<const std::uint32_t> columns,
                    FunctionRef<void(Solve)> use) override {
    FetchedClasses firsts(rows_->store.fetch(rows));
    FetchedClasses seconds(columns_->store.fetch(columns));
    use([&](std::span<const LabelPair> pairs, std::span<Interval> squared, std::size_t) {
      SmallPairSolver small;
      Run alone;
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        const Range first = firsts.rows.group(pairs[k].row);
        const Range second = seconds.rows.group(pairs[k].column);
        const auto direct = small.solve({firsts.rows, first}, {seconds.rows, second}, problem_);
        squared[k] =
            direct ? *direct
                   : transport_between(firsts.cloud(pairs[k].row, problem_),
                                       seconds.cloud(pairs[k].column, problem_), problem_, alone);
      }
    });
  }

  [[nodiscard]] bool needs_everyone(LabelPair pair, double fair_share) const override {
    constexpr double kWorthSplitting = 1e8;
    return rows_->store.rows_of(pair.row) == 0 || columns_->store.rows_of(pair.column) == 0 ||
           cost(pair) > std::max(kWorthSplitting, fair_share);
  }

  Interval solve_together(LabelPair pair) override {
    Run together(context_);
    const ClassCloud first = lay_out_class(rows_->here, pair.row, problem_, together);
    const ClassCloud second = lay_out_class(columns_->here, pair.column, problem_, together);
    return transport_between(first, second, problem_, together);
  }

 private:
  [[nodiscard]] std::size_t width() const { return rows_->here.rows.width(); }

  std::shared_ptr<const ClassMembers> rows_;
  std::shared_ptr<const ClassMembers> columns_;
  InnerProblem problem_;
  Context context_;
};

/// A typical cost between two classes. Refuses one that float64 cannot hold.
double checked_scale(const Sample& a, const Sample& b, double q) {
  const double spread = a.variance + b.variance;
  const double scale = power_of_root(spread, q);
  if (!(scale < 1e250) || (spread > 0 && scale < 1e-250)) {
    throw InputError(fmt::format(
        "costs within classes are too {} for float64 at this --inner-p; rescale the features, as "
        "--preprocess standardize does, or lower --inner-p",
        scale < 1 ? "small" : "large"));
  }
  return scale;
}

}  // namespace

InnerProblem inner_problem(const Sample& a, const Sample& b, const inner::Exact& options,
                           const LabelAccuracy& accuracy) {
  const double q = options.p.value_or(accuracy.p);
  checked_scale(a, b, q);
  return {.q = q, .accuracy = accuracy};
}

InnerProblem inner_problem(const Sample& a, const Sample& b, const inner::Sinkhorn& options,
                           const LabelAccuracy& accuracy) {
  const double q = options.p.value_or(accuracy.p);
  const double scale = checked_scale(a, b, q);
  const double epsilon = options.epsilon.value_or(1e-3 * scale);
  if (scale > 0 && (epsilon < 1e-10 * scale || epsilon > 1e6 * scale)) {
    throw InputError(fmt::format(
        "--inner-epsilon {:g} is lost in rounding beside costs of about {:.3g}; choose one from "
        "{:.1g} to {:.1g}, or --inner exact",
        epsilon, scale, 2e-10 * scale, 5e5 * scale));
  }
  return {q, epsilon, options.debias && epsilon > 0, accuracy};
}

ClassPoints bounding_points(const Sample& sample, const std::vector<double>& origin,
                            const InnerProblem& problem, const Communicator& comm) {
  // W_q is at least the distance D of the means, and from q = 2 that of the diagonal Gaussians. A
  // divergence is at least D^q less half of each self term, and those are at most ε log(rows).
  // Below q = 2 that gives no bound of the form D² − constant, unless D shrinks a little.
  constexpr double kSplit = 0.95;
  const double power = 2 / problem.q;
  const bool shrink = problem.debias && power > 1;
  ClassMoments moments =
      class_moments(comm, sample, origin, power <= 1 ? Variances::per_feature : Variances::total);
  if (shrink) {
    for (double& value : moments.values) value *= std::pow(kSplit, (power - 1) / 2);
  }
  ClassPoints points = power <= 1
                           ? ClassPoints{store_means_and_deviations(comm, std::move(moments))}
                           : mean_points(moments, false, comm);
  if (!problem.debias) return points;
  points.extras.clear();
  const double factor =
      shrink ? std::pow(kSplit / (1 - kSplit), power - 1) / 2 : std::pow(0.5, power);
  for (const std::size_t rows : sample.classes.sizes) {
    points.extras.push_back(-factor * std::pow(problem.epsilon * std::log(rows), power));
  }
  return points;
}

ClassMembers::ClassMembers(const Sample& sample, const Run& run)
    : sizes(sample.classes.sizes), here(rows_by_class(sample)) {
  const Communicator& comm = run.comm();
  // A thread holds two classes, and the pairs may have half of the memory.
  const std::size_t most_bytes = all_min(comm, memory_budget(run.context()) / 4 / thread_count());
  const std::size_t most_rows =
      most_bytes / (2 * sizeof(double) * sample.rows.width() + kSolverBytesPerLine);
  const std::vector<int> owners = class_owners(sample.classes, comm.size());
  std::vector<int> destinations = owners;
  for (std::size_t label = 0; label < sizes.size(); ++label) {
    if (sizes[label] > most_rows) destinations[label] = -1;
  }
  store = ClassStore(comm, owners, send_groups(comm, here, destinations));
}

std::unique_ptr<PairMethod> transport_pairs(std::shared_ptr<const ClassMembers> rows,
                                            std::shared_ptr<const ClassMembers> columns,
                                            const InnerProblem& problem, const Run& run) {
  return std::make_unique<TransportPairs>(std::move(rows), std::move(columns), problem, run);
}

}  // namespace otdist
