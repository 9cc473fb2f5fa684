#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>

#include "otdist/io.hpp"
#include "otdist/label_use.hpp"
#include "otdist/measures.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"

namespace otdist {

/// What follows from a measure's options, for code that calls it on many pairs.
struct MeasureTraits {
  enum class Kind : std::uint8_t {
    distance,   ///< Symmetric, and 0 from a dataset to itself.
    symmetric,  ///< Symmetric only.
    score       ///< From a source to a target, and higher is better.
  };

  Kind kind = Kind::distance;
  LabelUse labels = LabelUse::none;
  bool same_width = true;
  double power = 2;  ///< The cost is the distance to this power.
  /// Of the domain and task differences in the score of `otce`. No other measure has any.
  std::optional<std::array<double, 2>> coefficients;
  DataOptions data;
};

MeasureTraits traits_of(const DataOptions& options);
MeasureTraits traits_of(const TransportOptions& options);
MeasureTraits traits_of(const OtddOptions& options);
MeasureTraits traits_of(const OtceOptions& options);
MeasureTraits traits_of(const JcOtceOptions& options);
MeasureTraits traits_of(const SlicedOptions& options);
MeasureTraits traits_of(const SotddOptions& options);
MeasureTraits traits_of(const GromovOptions& options);

/// The bytes that the busiest rank needs for one pair, from what is known before any row is read.
using MemoryNeed = std::function<double(Shape a, Shape b, int ranks, int threads)>;
double rough_memory_need(Shape a, Shape b, int ranks, int threads);

/// A measure with its options, such as `Comparison(otdd, {.p = 1})`.
struct Comparison {
  Comparison() = default;

  template <class Options>
  Comparison(Result (*function)(const Dataset&, const Dataset&, const Options&, const Context&),
             const Options& options = {})
      : traits(traits_of(options)),
        measure([=](const Dataset& a, const Dataset& b, const DataOptions& data,
                    const Context& context) {
          if constexpr (std::is_same_v<Options, DataOptions>) {
            return function(a, b, data, context);
          } else {
            Options changed = options;
            changed.data = data;
            return function(a, b, changed, context);
          }
        }) {
    if constexpr (std::is_same_v<Options, OtceOptions>) {
      if (function != otce) traits.coefficients.reset();  // `f_otce` shares its options.
    }
  }

  /// Collective.
  [[nodiscard]] Result compute(const Dataset& a, const Dataset& b, const Context& context) const {
    return measure(a, b, traits.data, context);
  }

  MeasureTraits traits;
  /// Collective. The measure, with `data` in place of `traits.data`.
  std::function<Result(const Dataset&, const Dataset&, const DataOptions& data, const Context&)>
      measure;
  /// How stored datasets are read, as A and as B.
  std::array<ReadOptions, 2> read;
  MemoryNeed memory_need = rough_memory_need;
};

}  // namespace otdist
