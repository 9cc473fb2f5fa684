#include "labels/pair_table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "data/class_store.hpp"
#include "labels/all_pairs.hpp"
#include "parallel/threads.hpp"
#include "support/world.hpp"

namespace otdist::testing {
namespace {

/// Pretends to very large classes. It answers with the pair's number, and the rank that solved it.
class Numbering final : public PairMethod {
 public:
  explicit Numbering(std::size_t& most_fetched) : most_fetched_(most_fetched) {}

  [[nodiscard]] std::vector<std::size_t> bytes(Side /*side*/) const override {
    return std::vector<std::size_t>(kClasses, std::size_t{1} << 30);
  }
  [[nodiscard]] double cost(LabelPair pair) const override { return 1e6 * (1 + pair.row % 3); }
  void with_classes(std::span<const std::uint32_t> rows, std::span<const std::uint32_t> columns,
                    FunctionRef<void(Solve)> use) override {
    most_fetched_ = std::max(most_fetched_, rows.size() + columns.size());
    use([&](std::span<const LabelPair> pairs, std::span<Interval> squared, std::size_t) {
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        squared[k] = {
            .lower = static_cast<double>(rows[pairs[k].row] * kClasses + columns[pairs[k].column]),
            .upper = static_cast<double>(world().rank())};
      }
    });
  }

  static constexpr std::size_t kClasses = 70;

 private:
  std::size_t& most_fetched_;
};

TEST(PairTableOnRanks, SharesTheCostAndBoundsWhatEachRankFetches) {
  otdist::Run run({.comm = world()});
  std::size_t most_fetched = 0;
  PairTable table(std::make_unique<Numbering>(most_fetched), false, run);
  const std::vector<LabelPair> pairs = all_pairs(Numbering::kClasses, Numbering::kClasses);
  const std::vector<Interval> answers = table.solve(pairs);
  const auto ranks = static_cast<std::size_t>(world().size());
  std::vector<double> costs(ranks);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    EXPECT_EQ(answers[k].lower, static_cast<double>(k));
    costs[static_cast<std::size_t>(answers[k].upper)] += 1 + pairs[k].row % 3;
  }
  EXPECT_LE(std::ranges::max(costs) - std::ranges::min(costs), 6);
  EXPECT_LE(most_fetched, std::max(2 * Numbering::kClasses / ranks, 2 * thread_count()));
}

TEST(ClassStoreOnRanks, ServesALargeClassToAllRanks) {
  constexpr std::size_t kWidth = std::size_t{1} << 20;
  ClassRows held{.starts = {0, 0}};
  Buffer<double> values;
  if (world().rank() == 0) {
    values.assign(kWidth, 3.0);
    held.weights = {0.5};
    held.starts[1] = 1;
  }
  held.rows = Rows(std::move(values), kWidth);
  const ClassRows fetched = ClassStore(world(), {0}, held).fetch(std::array{0U});
  EXPECT_EQ(fetched.weights, std::vector{0.5});
  EXPECT_EQ(fetched.rows.squared_distance(0, std::vector<double>(kWidth, 2).data()), kWidth);
}

}  // namespace
}  // namespace otdist::testing
