#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "otdist/comparison.hpp"

// Questions that take many runs of a measure. Each function is collective over `context.comm`,
// returns the same on every rank, and throws `InputError` on bad input.
namespace otdist {

/// A stored dataset, by its path or already opened, or this rank's rows of one in memory, which
/// goes by its `origin.source`. The same kind on every rank.
using Input = std::variant<std::string, Dataset, Source>;

/// A result's distance, or its score if it has one.
double value_in(const Result& result);

/// What holds for all of a workflow's runs together.
struct Overview {
  std::string measure;
  bool scores = false;  ///< Whether the values are scores, and not distances.
  bool converged = true;
  std::vector<std::string> notes;
  RunSummary run;
};

struct Matrix {
  struct Pair {
    std::size_t a = 0;
    std::size_t b = 0;
    Result result;
  };

  Overview overview;
  std::vector<std::string> names;
  std::vector<std::vector<double>> values;  ///< With the row's dataset as A.
  std::vector<Pair> pairs;                  ///< The runs that these needed.
};

/// Every dataset against every other. `comparison` must treat A and B alike.
Matrix matrix(const std::vector<Input>& datasets, const Comparison& comparison,
              const Context& context = {});

struct RankOptions {
  /// Sources by name, with the accuracy that transfer from each reached. With these, OTCE's
  /// coefficients are fitted to them, and the scores are predicted accuracies.
  std::vector<std::pair<std::string, double>> accuracies;
};

struct Ranking {
  struct Entry {
    std::string source;
    Result result;  ///< With the source as A and the target as B.
    /// The ends of the range in which the true distance or score lies.
    std::array<double, 2> interval = {0, 0};
    bool tied = false;  ///< Its interval meets another entry's.
    std::optional<double> at_common_size;
    std::optional<double> accuracy;
  };
  struct Fit {
    std::array<double, 3> coefficients = {0, 0, 0};
    std::size_t sources = 0;
    double r_squared = 0;
    double rms_error = 0;
    /// Of each source's prediction by a fit to the others. It takes four sources.
    std::optional<double> held_out_rms_error;
  };

  Overview overview;
  std::string target;
  std::vector<Entry> entries;  ///< Best first.
  /// The rows of the smallest source, if another has more than twice as many.
  std::optional<std::int64_t> common_size;
  std::optional<Fit> fit;
};

/// Which source is nearest to the target, or transfers best to it.
Ranking rank(const Input& target, const std::vector<Input>& sources, const Comparison& comparison,
             const RankOptions& options = {}, const Context& context = {});

struct StudyOptions {
  /// Rows drawn from each dataset. Default: half the smaller one, and up to four more halvings.
  std::vector<std::int64_t> sizes;
  std::int64_t repeats = 5;
  std::int64_t permutations = 0;
};

struct Study {
  struct Spread {
    std::vector<double> values;  ///< One for each repeat.
    double mean = 0;
    std::optional<double> deviation;  ///< It takes two repeats.
  };
  struct Side {
    DatasetSummary dataset;
    std::int64_t smallest_class = 0;  ///< In rows. 0 where the measure uses no classes.
    std::int64_t largest_class = 0;
  };
  struct Size {
    std::int64_t rows = 0;
    Spread between;
    /// Of each dataset against a disjoint sample of itself, if it has the rows for that.
    std::array<std::optional<Spread>, 2> noise_floor;
    std::array<double, 2> classes_lost = {0, 0};  ///< The mean over the repeats.
  };
  /// Of "A and B come from one distribution", on all rows.
  struct Test {
    double observed = 0;
    std::vector<double> permuted;
    double p_value = 1;
  };

  Overview overview;
  std::array<Side, 2> sides;
  std::vector<Size> sizes;  ///< Ascending.
  std::optional<Test> test;
};

/// How the value depends on the number of rows, and whether chance explains it.
Study study(const Input& a, const Input& b, const Comparison& comparison,
            const StudyOptions& options = {}, const Context& context = {});

}  // namespace otdist
