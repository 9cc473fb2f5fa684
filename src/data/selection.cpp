#include "data/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "core/random.hpp"
#include "core/words.hpp"
#include "otdist/error.hpp"
#include "parallel/collectives.hpp"

namespace otdist {
namespace {

/// `rows` must ascend. A list that the sample does not use stays empty.
template <class T>
void keep_entries(std::vector<T>& list, const std::vector<std::size_t>& rows) {
  if (list.empty()) return;
  for (std::size_t k = 0; k < rows.size(); ++k) list[k] = list[rows[k]];
  list.resize(rows.size());
}

void keep_classes(Sample& sample, const std::vector<bool>& kept) {
  keep_rows(sample, [&](std::size_t row) { return kept[sample.labels[row]]; });
  std::vector<std::uint32_t> new_index(kept.size());
  std::vector<std::string> names;
  for (std::size_t k = 0; k < kept.size(); ++k) {
    new_index[k] = static_cast<std::uint32_t>(names.size());
    if (kept[k]) names.push_back(std::move(sample.classes.names[k]));
  }
  for (std::uint32_t& label : sample.labels) label = new_index[label];
  sample.classes = {.names = std::move(names)};
}

/// The class whose name is another spelling of the number in `wanted`, or else `names.size()`.
std::size_t find_by_value(const std::vector<std::string>& names, const std::string& wanted) {
  const std::optional<double> value = parse_number<double>(wanted);
  if (!value || std::abs(*value) >= 0x1p53) return names.size();
  return static_cast<std::size_t>(std::ranges::find(names, value, parse_number<double>) -
                                  names.begin());
}

}  // namespace

void keep_rows(Sample& sample, FunctionRef<bool(std::size_t)> wanted) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    if (wanted(row)) rows.push_back(row);
  }
  if (rows.size() == sample.rows.size()) return;
  sample.rows = sample.rows.select(rows);
  keep_entries(sample.weights, rows);
  keep_entries(sample.labels, rows);
  keep_entries(sample.targets, rows);
  keep_entries(sample.input_rows, rows);
}

std::size_t drop_small_classes(const Communicator& comm, Sample& sample, std::size_t least) {
  std::vector<std::size_t> sizes(sample.classes.count());
  for (const std::uint32_t label : sample.labels) ++sizes[label];
  all_reduce(comm, sizes);
  std::vector<bool> kept(sizes.size());
  for (std::size_t k = 0; k < sizes.size(); ++k) kept[k] = sizes[k] >= least;
  keep_classes(sample, kept);
  return sizes.size() - sample.classes.count();
}

void keep_named_classes(Sample& sample, const std::vector<std::string>& wanted,
                        const std::string& source) {
  const std::vector<std::string>& names = sample.classes.names;
  std::unordered_map<std::string_view, std::size_t> index_of;
  for (std::size_t k = 0; k < names.size(); ++k) index_of.emplace(names[k], k);
  std::vector<bool> kept(names.size());
  for (const std::string& name : wanted) {
    auto entry = index_of.find(name);
    if (entry == index_of.end()) entry = index_of.find(trimmed(name));
    const std::size_t index = entry == index_of.end() ? find_by_value(names, name) : entry->second;
    if (index == names.size()) {
      throw InputError(fmt::format("{} has no class '{}'; give --classes some of {}", source, name,
                                   quoted_list(names)));
    }
    kept[index] = true;
  }
  keep_classes(sample, kept);
}

std::vector<bool> choose_rows(const Communicator& comm, std::span<const std::int64_t> numbers,
                              std::size_t count, std::uint64_t seed) {
  // For one seed the hash is a bijection, so no two rows tie and some threshold keeps `count`.
  const auto hash_of = [&](std::int64_t row) {
    return hash_pair(seed, static_cast<std::uint64_t>(row));
  };
  std::vector<std::uint64_t> hashes(numbers.size());
  std::ranges::transform(numbers, hashes.begin(), hash_of);
  std::ranges::sort(hashes);
  std::uint64_t threshold = 0;
  for (std::uint64_t bit = 1ULL << 63; bit != 0; bit >>= 1) {
    const auto here = std::ranges::lower_bound(hashes, threshold | bit) - hashes.begin();
    const std::size_t below = all_sum(comm, static_cast<std::size_t>(here));
    if (below <= count) threshold |= bit;
    if (below == count) break;
  }
  std::vector<bool> chosen(numbers.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) chosen[k] = hash_of(numbers[k]) < threshold;
  return chosen;
}

void keep_random_rows(const Communicator& comm, Sample& sample, std::size_t count,
                      std::uint64_t seed) {
  const std::vector<bool> chosen = choose_rows(comm, sample.input_rows, count, seed);
  keep_rows(sample, [&](std::size_t row) { return chosen[row]; });
}

}  // namespace otdist
