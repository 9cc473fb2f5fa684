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
      : title(names), configure([=](const Settings& settings) {
          MeasureBinder bind(settings);
          Options options;
          declare(bind, options);
          bind.refuse_unused(names.name);
          check(options);
          return Job{bind.options(),
                     bind.read,
                     preprocess_of(options),
                     memory_need,
                     bind.details_offered,
                     [=](const Dataset& a, const Dataset& b, const Context& context) {
                       return compute(a, b, options, context);
                     }};
        }) {}

  Title title;
  /// Throws `InputError` for a setting that is malformed, out of range or of no use to this
  /// measure. Without settings, the job's options are all that it has, at their defaults.
  std::function<Job(const Settings&)> configure;

 private:
  static Preprocess preprocess_of(const DataOptions& options) { return options.preprocess; }
  static Preprocess preprocess_of(const auto& options) { return options.data.preprocess; }
};

std::span<const Measure> measures();

}  // namespace otdist::catalog
