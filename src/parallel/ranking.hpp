#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "parallel/route.hpp"

namespace otdist {

/// The place that each key would take if `keys` were sorted.
template <class Key>
std::vector<std::size_t> sorted_positions(const std::vector<Key>& keys) {
  std::vector<std::pair<Key, std::size_t>> order(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) order[k] = {keys[k], k};
  std::ranges::sort(order);
  std::vector<std::size_t> positions(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) positions[order[k].second] = k;
  return positions;
}

/// Collective. The same among all ranks' keys, by sample sort. The keys should be distinct.
template <Plain Key>
std::vector<std::size_t> sorted_positions(const Communicator& comm, const std::vector<Key>& keys) {
  if (comm.size() == 1) return sorted_positions(keys);
  constexpr std::size_t kSamplesPerRank = 32;
  std::vector<Key> samples;
  for (std::size_t k = 0; k < keys.size(); k += 1 + keys.size() / kSamplesPerRank) {
    samples.push_back(keys[k]);
  }
  samples = join(comm, samples);
  std::ranges::sort(samples);
  std::vector<Key> splitters;
  const auto ranks = static_cast<std::size_t>(comm.size());
  for (std::size_t k = 1; k < ranks && !samples.empty(); ++k) {
    splitters.push_back(samples[k * samples.size() / ranks]);
  }
  broadcast(comm, splitters);

  std::vector<int> sorters;
  sorters.reserve(keys.size());
  for (const Key& key : keys) {
    sorters.push_back(
        static_cast<int>(std::ranges::upper_bound(splitters, key) - splitters.begin()));
  }
  const Route route(comm, sorters);
  std::vector<std::size_t> positions = sorted_positions(route.forward(keys));
  const std::size_t before = sum_before(comm, positions.size());
  for (std::size_t& position : positions) position += before;
  return route.backward(positions);
}

}  // namespace otdist
