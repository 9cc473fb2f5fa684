#include "labels/targets.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/words.hpp"
#include "otdist/error.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

Rows as_column(const std::vector<double>& values) {
  return {Buffer<double>(values.begin(), values.end()), 1};
}

class TargetDistance final : public LabelDistance {
 public:
  TargetDistance(Rows rows, Rows columns) : rows_(std::move(rows)), columns_(std::move(columns)) {}

  LabelPoints points(Side side, std::span<const std::uint32_t> labels) override {
    const std::vector<std::size_t> places(labels.begin(), labels.end());
    return {(side == Side::row ? rows_ : columns_).select(places),
            std::vector<double>(labels.size())};
  }
  [[nodiscard]] double cap() const override { return kInfinity; }
  [[nodiscard]] bool closed_form() const override { return true; }

  std::vector<Interval> solve(std::span<const LabelPair> /*pairs*/) override {
    throw std::logic_error("targets have no pairs to solve");
  }

 private:
  Rows rows_;
  Rows columns_;
};

template <class Real>
Rows widened(const Sample& sample, double centre, double factor) {
  const Rows& rows = sample.rows;
  const std::size_t width = rows.width() + 1;
  Buffer<Real> values(rows.size() * width);
  parallel_ranges(rows.size(), row_grain(rows), [&](Range range, std::size_t) {
    for (std::size_t row = range.begin; row < range.end; ++row) {
      Real* out = &values[row * width];
      rows.visit(row, [&](const auto* features) { std::copy_n(features, width - 1, out); });
      out[width - 1] = static_cast<Real>((sample.targets[row] - centre) * factor);
    }
  });
  return {std::move(values), width};
}

Sample measured(const Communicator& comm, Rows rows, const std::vector<double>& weights) {
  Sample sample{.rows = std::move(rows), .weights = weights};
  measure_sample(comm, sample);
  return sample;
}

}  // namespace

void add_targets_from_classes(Sample& sample, const std::string& source) {
  std::vector<double> numbers;
  for (const std::string& name : sample.classes.names) {
    const std::optional<double> number = parse_number<double>(name);
    if (!number || !std::isfinite(*number)) {
      throw InputError(fmt::format(
          "{}: --inner continuous needs labels that are numbers, not {:?}; choose another --inner",
          source, name));
    }
    numbers.push_back(*number);
  }
  for (const std::uint32_t label : sample.labels) sample.targets.push_back(numbers[label]);
}

Sample targets_alone(const Communicator& comm, const Sample& sample) {
  return measured(comm, as_column(sample.targets), sample.weights);
}

Sample with_target_feature(const Communicator& comm, const Sample& sample, double centre,
                           double factor, bool may_round) {
  const bool floats = may_round && !sample.rows.holds_doubles();
  return measured(
      comm,
      floats ? widened<float>(sample, centre, factor) : widened<double>(sample, centre, factor),
      sample.weights);
}

LabelDistances target_distances(const Communicator& comm, const Sample& a, const Sample& b) {
  const Rows first = as_column(all_join(comm, a.targets));
  const Rows second = as_column(all_join(comm, b.targets));
  return {std::make_unique<TargetDistance>(first, second),
          std::make_unique<TargetDistance>(first, first),
          std::make_unique<TargetDistance>(second, second)};
}

}  // namespace otdist
