#pragma once

#include <array>

#include "catalog/binder.hpp"
#include "otdist/io.hpp"
#include "otdist/options.hpp"

// Every option of every measure, by name. Defaults come from the option structs.
namespace otdist::catalog {

/// A binder that also keeps how a measure's two datasets are to be read, and what it can tell.
struct MeasureBinder : Binder {
  using Binder::Binder;

  std::array<ReadOptions, 2> read;
  DetailRequest details_offered;
  bool exact = false;        ///< Whether the transport between the datasets is exact.
  bool random = false;       ///< Whether the seed plays a part.
  FeatureCost feature_cost;  ///< The caller's. A measure that can use it takes it away.
};

void declare_otdd(MeasureBinder& bind, OtddOptions& options);
void declare_jdot(MeasureBinder& bind, OtddOptions& options);
void declare_sinkhorn(MeasureBinder& bind, TransportOptions& options);
void declare_wasserstein(MeasureBinder& bind, TransportOptions& options);
void declare_otce(MeasureBinder& bind, OtceOptions& options);
void declare_f_otce(MeasureBinder& bind, OtceOptions& options);
void declare_jc_otce(MeasureBinder& bind, JcOtceOptions& options);
void declare_sliced(MeasureBinder& bind, SlicedOptions& options);
void declare_sotdd(MeasureBinder& bind, SotddOptions& options);
void declare_gromov(MeasureBinder& bind, GromovOptions& options);
/// For `gaussian` and `mmd`, which have no options of their own.
void declare_features_only(MeasureBinder& bind, DataOptions& options);

/// For transport under a given matrix.
void declare_solve(Binder& bind, SolverOptions& options);

/// What each rank may use.
struct Resources {
  std::optional<int> threads;
  std::optional<Bytes> memory;
};
void declare_resources(Binder& bind, Resources& resources);

/// For commands that write a dataset.
void declare_shards(Binder& bind, std::optional<std::int64_t>& shards);

/// For commands that read one dataset.
void declare_reading(Binder& bind, ReadOptions& options);

}  // namespace otdist::catalog
