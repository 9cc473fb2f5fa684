#include "parallel/wire.hpp"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <optional>

namespace otdist {
namespace {

struct Nested {
  std::optional<double> number;
  std::optional<std::string> word;
  std::vector<std::pair<std::string, bool>> flags;

  auto fields() { return std::tie(number, word, flags); }
  bool operator==(const Nested&) const = default;
};

TEST(Wire, BringsNestedValuesBackAndRefusesEveryShorterPrefix) {
  const std::vector<Nested> items = {{-0.5, "", {{"on", true}, {"", false}}}, {}};
  EXPECT_EQ(wire::unpack_all<Nested>(wire::pack_all(items)), items);
  const std::vector<char> first = wire::pack_all(std::vector{items[0]});
  for (std::size_t length = 1; length < first.size(); ++length) {
    EXPECT_THROW(wire::unpack_all<Nested>(std::span(first).first(length)), wire::CutShort);
  }
}

TEST(Wire, RefusesACountPastItsBytesWithoutAllocatingIt) {
  const std::vector<char> packed =
      wire::pack_all(std::vector<std::size_t>{std::size_t{1} << 50, 7});
  EXPECT_THROW(wire::unpack_all<std::string>(packed), wire::CutShort);
  EXPECT_THROW(wire::unpack_all<std::vector<double>>(packed), wire::CutShort);
}

TEST(Wire, AnOptionalNumberCarriesNoStrayMemory) {
  std::array<char, sizeof(std::optional<double>)> stray{};
  stray.fill(1);
  auto number = std::bit_cast<std::optional<double>>(stray);
  std::vector<char> packed;
  number.reset();
  wire::pack(number, packed);
  number.emplace(2.5);
  wire::pack(number, packed);
  using Layout = std::pair<double, std::uint64_t>;
  EXPECT_EQ(packed, wire::pack_all(std::vector<Layout>{{0, 0}, {2.5, 1}}));
}

}  // namespace
}  // namespace otdist
