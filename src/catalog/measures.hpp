#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "catalog/declarations.hpp"
#include "catalog/job.hpp"
#include "distance/check_options.hpp"

namespace otdist::catalog {

/// A measure by name.
struct Measure {
  struct Title {
    std::string_view name;
    std::string_view summary;
    std::string_view alias;
  };

  template <class Options>
  Measure(Title names,
          Result (*compute)(const Dataset&, const Dataset&, const Options&, const Context&),
          void (*declare)(MeasureBinder&, Options&), const MemoryNeed& memory_need)
      : title(names), configure_([=](MeasureBinder& bind) {
          Options options;
          declare(bind, options);
          bind.refuse_unused(names.name);
          check(options);
          Job job{Comparison(compute, options), bind.options(), bind.details_offered};
          job.read = bind.read;
          const DataOptions& data = job.traits.data;
          const MemoryNeed solving = bind.exact ? with_simplex(memory_need) : memory_need;
          job.memory_need = with_preprocessing(with_clustering(solving, data), data.preprocess);
          job.random = bind.random;
          return job;
        }) {}

  Title title;
  /// Throws `InputError` for a setting that is malformed, out of range or of no use to this
  /// measure. Without settings, the job's options are all that it has, at their defaults.
  [[nodiscard]] Job configure(const Settings& settings, FeatureCost feature_cost = {}) const;

 private:
  std::function<Job(MeasureBinder&)> configure_;
};

std::span<const Measure> measures();

}  // namespace otdist::catalog
