// Damages valid files at random. Each must be read or refused with an InputError; the sanitizer
// build finds the rest. OTDIST_FUZZ_RUNS sets how many are tried for each parser.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "core/random.hpp"
#include "io/choice.hpp"
#include "io/csv/csv_file.hpp"
#include "io/formats/idx.hpp"
#include "io/formats/npy.hpp"
#include "otdist/error.hpp"

namespace otdist::io {
namespace {

using namespace std::string_literals;
using Open = std::unique_ptr<File> (*)(std::unique_ptr<Bytes>);

class MemoryBytes final : public Bytes {
 public:
  explicit MemoryBytes(std::string content) : Bytes("fuzz"), content_(std::move(content)) {}

  [[nodiscard]] std::size_t size_bound() const override { return content_.size(); }

  std::size_t read_some(std::size_t offset, std::span<std::byte> out) override {
    if (offset >= content_.size() || out.empty()) return 0;
    const std::size_t count = std::min(out.size(), content_.size() - offset);
    std::memcpy(out.data(), &content_[offset], count);
    return count;
  }

 private:
  std::string content_;
};

std::string damaged(std::string content, RandomStream& random) {
  static const std::array tokens{","s, ";"s,          "\t"s,    "\n"s,   "\r"s, R"(")"s,
                                 "0"s, "9999999999"s, "-"s,     "."s,    "("s,  ")"s,
                                 "'"s, "U"s,          "label"s, "\xff"s, "\0"s};
  for (std::uint64_t edits = 1 + random.bits() % 4; edits > 0; --edits) {
    const std::size_t at = random.bits() % (content.size() + 1);
    const std::string& token = tokens.at(random.bits() % tokens.size());
    const std::uint64_t edit = random.bits() % 8;
    if (edit < 3) content.insert(at, token);
    if (edit == 3 || edit == 4) content.replace(at, token.size(), token);
    if (edit == 5) content.replace(at, 1, 1, static_cast<char>(random.bits()));
    if (edit == 6) content.erase(at, random.bits() % 20);
    if (edit == 7) content.resize(at);
  }
  return content;
}

bool is_read(Open open, const std::string& content) {
  try {
    const std::unique_ptr<File> file = open(std::make_unique<MemoryBytes>(content));
    const Choice choice = choose(*file, "", {});
    for (const Array& array : file->arrays()) {
      file->check(array);
      EXPECT_LE(product_of(array.shape), content.size());
      read_values<std::string>(*file, array, {0, array.rows()});
      if (array.type.is_number())
        read_values<double>(*file, array, {array.rows() / 2, array.rows()});
    }
    return !choice.features.empty();
  } catch (const InputError& error) {
    EXPECT_EQ(std::strpbrk(error.what(), "\r\n\x1b"), nullptr) << error.what();
    return false;
  }
}

void fuzz(Open open, const std::vector<std::string>& valid) {
  const char* wanted = std::getenv("OTDIST_FUZZ_RUNS");  // NOLINT(concurrency-mt-unsafe)
  const std::size_t runs = wanted == nullptr ? 2000 : std::stoul(wanted);
  for (const std::string& content : valid) EXPECT_TRUE(is_read(open, content)) << content;
  std::size_t refused = 0;
  for (std::size_t run = 0; run < runs; ++run) {
    SCOPED_TRACE(run);
    RandomStream random(1, run);
    refused += is_read(open, damaged(valid[run % valid.size()], random)) ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, runs);
}

template <PackedArray (*kParse)(Bytes&)>
std::unique_ptr<File> open_with(std::unique_ptr<Bytes> bytes) {
  PackedArray packed = kParse(*bytes);
  return open_packed(std::move(bytes), std::move(packed));
}

std::string npy(const std::string& header) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + std::string(96, '1');
}

TEST(Fuzz, Npy) {
  fuzz(open_with<parse_npy>, {npy("{'descr': '<f4', 'fortran_order': False, 'shape': (4, 6), }"),
                              npy("{'descr': '>i2', 'fortran_order': True, 'shape': (4, 2, 3)}")});
}

TEST(Fuzz, Idx) {
  fuzz(open_with<parse_idx>, {"\0\0\x08\2\0\0\0\3\0\0\0\4"s + std::string(12, 'x'),
                              "\0\0\x0d\3\0\0\0\2\0\0\0\1\0\0\0\2"s + std::string(16, 'x')});
}

TEST(Fuzz, Table) {
  std::string long_table = ",a,b,label\n";
  for (int row = 0; row < 22; ++row) long_table += std::to_string(row) + ",1.5,-2,x\n";
  fuzz([](std::unique_ptr<Bytes> bytes) { return open_csv(std::move(bytes), {}); },
       {long_table, "\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" 3 4.5\n", "0,1,2\n0.5,1.5,2.5\n",
        "Title\r\n\r\na;b;kind\r\n1,5;2;\"x\"\"\r\ny\"\r\n3;4,25;z\r\n", "0\t1\n0.5\t2.5\n1e3\t4.0",
        "1\n2\n"});
}

}  // namespace
}  // namespace otdist::io
