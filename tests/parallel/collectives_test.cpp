#include "parallel/collectives.hpp"

#include <gmock/gmock.h>

#include "otdist/error.hpp"
#include "parallel/agreement.hpp"
#include "parallel/grid.hpp"
#include "parallel/route.hpp"
#include "parallel/threads.hpp"
#include "support/world.hpp"

namespace otdist {
namespace {

using testing::world;

TEST(CollectivesOnRanks, JoinsTextInRankOrderPastEmptyRanks) {
  const auto words_of = [](int rank) {
    return std::vector<std::string>(rank % 3, std::string(rank / 2, 'x'));
  };
  std::vector<std::string> expected;
  for (int rank = 0; rank < world().size(); ++rank) {
    for (const std::string& word : words_of(rank)) expected.push_back(word);
  }
  EXPECT_EQ(all_join(world(), words_of(world().rank())), expected);
}

TEST(CollectivesOnRanks, RouteBringsEachReplyToItsItem) {
  std::vector<int> items;
  std::vector<int> destinations;
  for (int k = 0; k < (world().rank() == 1 ? 0 : 20); ++k) {
    items.push_back(100 * world().rank() + 7 * k);
    destinations.push_back(items.back() % world().size());
  }
  const Route route(world(), destinations);
  std::vector<int> arrived = route.forward(items);
  for (int& item : arrived) {
    EXPECT_EQ(item % world().size(), world().rank());
    item = -item;
  }
  for (int& item : items) item = -item;
  EXPECT_EQ(route.backward(arrived), items);
}

TEST(CollectivesOnRanks, AFailureOnOneThreadOfOneRankReachesAll) {
  const auto fail_on_last_rank = [] {
    parallel_for(50, [](std::size_t task, std::size_t) {
      if (task == 31 && world().rank() == world().size() - 1) throw InputError("row 31");
    });
  };
  EXPECT_THAT([&] { agree_on_failure(world(), fail_on_last_rank); },
              ::testing::ThrowsMessage<InputError>("row 31"));
}

TEST(Grid, HasTheShortestSidesAndIsTallOnATie) {
  EXPECT_EQ(grid_height(1, 50, 50), 1);
  EXPECT_EQ(grid_height(36, 600, 600), 6);
  EXPECT_EQ(grid_height(36, 900, 400), 9);
  EXPECT_EQ(grid_height(36, 10, 90'000), 1);
  EXPECT_EQ(grid_height(12, 600, 600), 4);
  EXPECT_EQ(grid_height(7, 700, 700), 7);
}

}  // namespace
}  // namespace otdist
