#include "data/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/words.hpp"
#include "data/row_kernels.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

bool usable(double value) { return std::abs(value) < kLargestValue; }

std::string why_unusable(double value) {
  if (std::isnan(value)) return "is NaN; fill it in or remove the row";
  if (std::isinf(value)) return "is infinite; correct it or remove the row";
  return fmt::format("is {:g}, too large to square and sum; scale the values below {:g}", value,
                     kLargestValue);
}

/// The index of the first unusable value, or else the number of values.
template <class T>
std::size_t first_unusable(const T* values, std::size_t rows, std::size_t width) {
  const std::vector<double> origin(width);
  std::vector<std::size_t> firsts(thread_count(), rows * width);
  parallel_ranges(rows, (1U << 16) / (width + 8), [&](Range range, std::size_t part) {
    for (const T* x = values + range.begin * width; x < values + range.end * width; x += width) {
      if (kernels::squared_distance(x, origin.data(), width) < square(kLargestValue)) continue;
      const T* bad = std::find_if_not(x, x + width, usable);
      if (bad == x + width) continue;
      firsts[part] = static_cast<std::size_t>(bad - values);
      return;
    }
  });
  return std::ranges::min(firsts);
}

std::string feature_name(const Origin& origin, std::size_t column) {
  return column < origin.column_names.size() ? "column " + shown(origin.column_names[column])
                                             : fmt::format("feature {}", column);
}

/// Such as "the label in 'y'". The key may name another file.
std::string entry_name(const std::string& kind, const std::string& key) {
  return key.empty() ? "the " + kind : fmt::format("the {} in '{}'", kind, key);
}

void check_lengths(const Dataset& dataset, const std::string& name) {
  const auto check = [&](std::size_t count, const char* what) {
    if (count == dataset.features.rows) return;
    throw InputError(fmt::format("{} has {} rows but {} {}; give one per row", name,
                                 dataset.features.rows, count, what));
  };
  std::visit(
      [&]<class List>(const List& labels) {
        if constexpr (!std::is_empty_v<List>) check(labels.size(), "labels");
      },
      dataset.labels);
  if (!dataset.weights.empty()) check(dataset.weights.size(), "weights");
}

Labels empty_labels(std::size_t type) {
  const std::array<Labels, std::variant_size_v<Labels>> lists = {
      std::monostate(), std::vector<std::int64_t>(), std::vector<double>(),
      std::vector<std::string>()};
  return lists.at(type);
}

}  // namespace

std::string Place::of(std::size_t row) const {
  const std::int64_t overall = first_row + static_cast<std::int64_t>(row);
  const auto after =
      std::ranges::upper_bound(origin.shards, overall, {}, &Origin::Shard::first_row);
  if (after == origin.shards.begin()) return fmt::format("{}, row {}", origin.source, overall);
  const Origin::Shard& shard = *std::prev(after);
  return fmt::format("{}, row {}", shard.path, overall - shard.first_row);
}

void check_features(const Features& features, const Place& place) {
  std::visit(
      [&](const auto* values) {
        const std::size_t bad = first_unusable(values, features.rows, features.width);
        if (bad == features.rows * features.width) return;
        throw InputError(fmt::format("{}: {} {}", place.of(bad / features.width),
                                     feature_name(place.origin, bad % features.width),
                                     why_unusable(values[bad])));
      },
      features.values);
}

void check_labels(const Labels& labels, const Place& place) {
  const auto refuse = [&](std::ptrdiff_t row, const std::string& reason) {
    throw InputError(fmt::format("{}: {} {}", place.of(static_cast<std::size_t>(row)),
                                 entry_name("label", place.origin.labels_key), reason));
  };
  if (const auto* numbers = std::get_if<std::vector<double>>(&labels)) {
    const auto bad = std::ranges::find_if_not(*numbers, usable);
    if (bad != numbers->end()) refuse(bad - numbers->begin(), why_unusable(*bad));
  }
  if (const auto* texts = std::get_if<std::vector<std::string>>(&labels)) {
    const auto bad = std::ranges::find_if(*texts, &std::string::empty);
    if (bad != texts->end()) refuse(bad - texts->begin(), "is empty; fill it in or remove the row");
  }
}

void check_weights(std::span<const double> weights, const Place& place) {
  const auto bad =
      std::ranges::find_if_not(weights, [](double w) { return w >= 0 && std::isfinite(w); });
  if (bad == weights.end()) return;
  throw InputError(
      fmt::format("{}: {} is {}; weights must be finite and not negative, and 0 leaves a row out",
                  place.of(static_cast<std::size_t>(bad - weights.begin())),
                  entry_name("weight", place.origin.weights_key),
                  std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad)));
}

Extent check_extent(const Communicator& comm, const Dataset& dataset, const std::string& name) {
  agree_on_failure(comm, [&] { check_lengths(dataset, name); });
  const Features& features = dataset.features;
  const std::size_t total_rows = all_sum(comm, features.rows);
  if (total_rows == 0) throw InputError(name + " has no rows; give a dataset with at least one");

  static constexpr std::array kTraits = {"width", "number type", "type of labels",
                                         "use of weights"};
  std::array<std::size_t, kTraits.size()> most = {};
  std::array<std::size_t, kTraits.size()> least = {};
  least.fill(SIZE_MAX);
  if (features.rows > 0) {
    most = least = {features.width, features.values.index(), dataset.labels.index(),
                    dataset.weights.empty() ? 0U : 1U};
  }
  all_reduce(comm, most, Reduce::max);
  all_reduce(comm, least, Reduce::min);
  for (std::size_t trait = 0; trait < kTraits.size(); ++trait) {
    if (most[trait] == least[trait]) continue;
    throw InputError(fmt::format("the ranks' shares of {} differ in their {}; make them alike",
                                 name, kTraits[trait]));
  }
  const auto [width, number_type, label_type, weighted] = most;
  if (width == 0) throw InputError(name + " has no features; name them with --features");
  return {.total_rows = total_rows,
          .first_row = static_cast<std::int64_t>(sum_before(comm, features.rows)),
          .width = width,
          .doubles = number_type != 0,
          .weighted = weighted != 0,
          .no_labels = empty_labels(label_type)};
}

}  // namespace otdist
