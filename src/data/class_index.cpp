#include "data/class_index.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/random.hpp"
#include "parallel/collectives.hpp"
#include "parallel/route.hpp"

namespace otdist {
namespace {

template <class Key>
std::vector<int> owners_of(const Communicator& comm, const std::vector<Key>& keys) {
  std::vector<int> owners(keys.size());
  std::ranges::transform(keys, owners.begin(), [&](const Key& key) {
    return static_cast<int>(scramble(std::hash<Key>()(key)) % static_cast<unsigned>(comm.size()));
  });
  return owners;
}

/// Collective. Brings equal keys together on one rank.
std::vector<std::int64_t> send_to_owners(const Communicator& comm,
                                         const std::vector<std::int64_t>& keys) {
  return Route(comm, owners_of(comm, keys)).forward(keys);
}

std::vector<std::string> send_to_owners(const Communicator& comm,
                                        const std::vector<std::string>& keys) {
  const std::vector<int> owners = owners_of(comm, keys);
  std::vector<std::size_t> lengths;
  std::vector<char> letters;
  std::vector<int> letter_owners;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    lengths.push_back(keys[k].size());
    letters.insert(letters.end(), keys[k].begin(), keys[k].end());
    letter_owners.resize(letters.size(), owners[k]);
  }
  return split_texts(Route(comm, letter_owners).forward(letters),
                     Route(comm, owners).forward(lengths));
}

/// Collective. The distinct keys of all ranks, in order.
template <class Key>
std::vector<Key> sorted_union(const Communicator& comm, std::vector<Key> keys) {
  if (comm.size() > 1) {
    keys = send_to_owners(comm, keys);
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    keys = all_join(comm, keys);
  }
  std::ranges::sort(keys);
  return keys;
}

std::string name_of(std::int64_t key) { return std::to_string(key); }
std::string name_of(const std::string& key) { return key; }

template <class Key>
ClassIndex index_keys(const Communicator& comm, const std::vector<Key>& keys) {
  ClassIndex index;
  index.labels.reserve(keys.size());
  std::vector<Key> seen;
  std::unordered_map<Key, std::uint32_t> place_in_seen;
  for (const Key& key : keys) {
    const auto [entry, is_new] = place_in_seen.try_emplace(key, seen.size());
    if (is_new) seen.push_back(key);
    index.labels.push_back(entry->second);
  }

  const std::vector<Key> all = sorted_union(comm, seen);
  std::vector<std::uint32_t> place_in_all(seen.size());
  std::ranges::transform(seen, place_in_all.begin(), [&](const Key& key) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(all, key) - all.begin());
  });
  index.classes.sizes.resize(all.size());
  for (std::uint32_t& label : index.labels) {
    label = place_in_all[label];
    ++index.classes.sizes[label];
  }
  all_reduce(comm, index.classes.sizes);
  for (const Key& key : all) index.classes.names.push_back(name_of(key));
  return index;
}

ClassIndex index_keys(const Communicator& comm, const std::vector<double>& keys) {
  return index_keys(comm, std::vector<std::int64_t>(keys.begin(), keys.end()));
}

ClassIndex index_keys(const Communicator& /*comm*/, std::monostate /*none*/) { return {}; }

}  // namespace

std::optional<std::size_t> first_fractional(const Labels& labels) {
  const auto* numbers = std::get_if<std::vector<double>>(&labels);
  if (numbers == nullptr) return std::nullopt;
  const auto found = std::ranges::find_if_not(*numbers, [](double label) {
    return label == std::trunc(label) && std::abs(label) < 0x1p63;
  });
  if (found == numbers->end()) return std::nullopt;
  return found - numbers->begin();
}

ClassIndex index_classes(const Communicator& comm, const Labels& labels) {
  return std::visit([&](const auto& keys) { return index_keys(comm, keys); }, labels);
}

}  // namespace otdist
