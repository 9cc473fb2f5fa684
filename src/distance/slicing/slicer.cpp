#include "distance/slicing/slicer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "parallel/checkpoint.hpp"
#include "parallel/collectives.hpp"
#include "parallel/memory.hpp"

namespace otdist {
namespace {

/// Floats serve while the allowance is below this share of the distances. Rounding is then far
/// below the sampling error, since its effects on the rows mostly cancel.
constexpr double kRoundingShare = 0.01;

constexpr const char* kSavedAs = "projections";

/// The share of a rank's memory that a batch may take.
constexpr std::size_t kBatchesInMemory = 8;

/// The unit alone may be past the range of float64.
double in_plain_units(double value, double log_unit) {
  return value == 0 ? 0 : std::exp(std::log(value) + log_unit);
}

}  // namespace

Slicer::Slicer(Rows a, Rows b, std::vector<double> centre, Directions directions, Run& run)
    : a_(std::move(a)),
      b_(std::move(b)),
      frame_(Frame::around(run.comm(), std::move(centre), {&a_, &b_})),
      directions_(std::move(directions)),
      run_(run) {}

bool Slicer::resume(DrawMean& mean) const {
  bool in_doubles = false;
  return run_.checkpoint().recall(kSavedAs, std::tuple_cat(mean.state(), std::tie(in_doubles))) &&
         in_doubles;
}

template <class Real>
void Slicer::add_draws(DrawMean& mean, std::size_t draws,
                       FunctionRef<SliceDistance(const Slice<Real>&)> measure) {
  const Communicator& comm = run_.comm();
  Projector<Real> projector(comm, a_, b_, frame_, directions_,
                            memory_budget(run_.context()) / kBatchesInMemory);
  while (mean.draws() < draws) {
    run_.stop_if_requested();
    run_.report(static_cast<double>(mean.draws()) / static_cast<double>(draws));
    const Range batch{mean.draws(), std::min(draws, mean.draws() + projector.batch_size())};
    std::vector<double> distances(batch.size());
    std::vector<double> errors(batch.size());
    projector.for_each_slice(batch, [&](const Slice<Real>& slice) {
      const auto [distance, error, log_unit] = measure(slice);
      distances[slice.draw - batch.begin] =
          distance > error ? in_plain_units(distance, log_unit) : 0;
      errors[slice.draw - batch.begin] = in_plain_units(error, log_unit);
    });
    all_reduce(comm, distances);
    if constexpr (std::is_same_v<Real, float>) {
      all_reduce(comm, errors);
      if (std::reduce(errors.begin(), errors.end()) >=
          kRoundingShare * std::reduce(distances.begin(), distances.end())) {
        return;
      }
    }
    for (const double distance : distances) mean.add(distance);
    const bool in_doubles = std::is_same_v<Real, double>;
    run_.checkpoint().keep(kSavedAs, std::tuple_cat(mean.state(), std::tie(in_doubles)));
  }
}

template void Slicer::add_draws(DrawMean&, std::size_t,
                                FunctionRef<SliceDistance(const Slice<float>&)>);
template void Slicer::add_draws(DrawMean&, std::size_t,
                                FunctionRef<SliceDistance(const Slice<double>&)>);

}  // namespace otdist
