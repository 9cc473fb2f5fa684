#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "io/shards.hpp"
#include "io/values.hpp"
#include "otdist/io.hpp"
#include "parallel/collectives.hpp"
#include "support/targets.hpp"
#include "support/world.hpp"

namespace otdist {
namespace {

using testing::world;

class SourceOnRanks : public ::testing::Test {
 protected:
  void SetUp() override {
    broadcast(world(), folder_);
    std::filesystem::create_directories(folder_);
  }

  void TearDown() override {
    any_rank(world(), false);  // Waits until all ranks are done with the folder.
    if (world().rank() == 0) std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + name; }

 private:
  std::string folder_ = ::testing::TempDir() + "otdist-io-" + std::to_string(getpid()) + "/";
};

std::vector<float> values_of(const Dataset& dataset) {
  const float* values = std::get<const float*>(dataset.features.values);
  return {values, values + dataset.features.rows * dataset.features.width};
}

TEST_F(SourceOnRanks, GeneratesConvertsAndReadsTheSameRowsOnAnyRanksAndShards) {
  const Context all{.comm = world()};
  for (const std::int64_t rows : {3, 101}) {
    const SyntheticData data{.rows = rows, .width = 5, .classes = 3, .seed = 7};
    const std::string alone = path(std::to_string(world().rank()) + ".h5");
    generate(data, alone);
    const Dataset expected = Source(alone).read();

    EXPECT_EQ(generate(data, path("made"), 5, all), 5);
    convert(Source(path("made"), {}, all), path("copy"), 2, {.comm = world(), .memory = 2000});
    const Dataset mine = Source(path("copy"), {}, all).read(all);
    EXPECT_LE(mine.features.rows, rows / world().size() + 1);
    EXPECT_EQ(all_join(world(), values_of(mine)), values_of(expected));
    EXPECT_EQ(Labels(all_join(world(), std::get<std::vector<std::int64_t>>(mine.labels))),
              expected.labels);
  }
}

template <class Real>
void expect_every_float16_widened() {
  std::vector<std::uint16_t> stored(1 << 16);
  std::iota(stored.begin(), stored.end(), 0);
  std::vector<Real> widened(stored.size());
  io::convert_numbers(std::as_bytes(std::span(stored)).data(), {io::ValueType::Kind::real, 2},
                      stored.size(), widened.data());
  for (const std::uint16_t bits : stored) {
    const int exponent = bits >> 10 & 31;
    const int mantissa = bits & 1023;
    if (exponent == 31) {
      EXPECT_TRUE(mantissa == 0 ? std::isinf(widened[bits]) : std::isnan(widened[bits]));
      continue;
    }
    const double size =
        exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25);
    EXPECT_EQ(widened[bits], bits >> 15 == 0 ? size : -size);
  }
}

TEST(Values, WidensEveryFloat16AsItsDefinitionSays) {
  testing::on_each_target(expect_every_float16_widened<float>);  // By the vector kernel.
  expect_every_float16_widened<double>();                        // By the plain loop.
}

TEST(Shards, NaturalOrderComparesNumbersByValue) {
  const std::vector<std::string> names{
      "p", "p-02", "p-2", "p-2b", "p-10", "p-99999999999999999999", "q-1"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      EXPECT_EQ(io::naturally_before(names[i], names[j]), i < j) << names[i] << " " << names[j];
    }
  }
}

}  // namespace
}  // namespace otdist
