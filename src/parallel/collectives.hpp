#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "otdist/communicator.hpp"

// Every function here but `traffic` is collective over its communicator. With one rank none
// calls MPI, so they are then safe on any thread.
namespace otdist {

/// The ranks that pass the same `group`, in their old order.
Communicator split(const Communicator& comm, int group);
/// The ranks that share memory with this one.
Communicator split_by_node(const Communicator& comm);
/// How many those are.
int ranks_on_node(const Communicator& comm);

/// What this process has handed to MPI so far.
struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t calls = 0;
  double seconds = 0;
};
Traffic traffic();

enum class Reduce : std::uint8_t { sum, min, max };

void all_reduce(const Communicator& comm, std::span<double> values, Reduce how = Reduce::sum);
void all_reduce(const Communicator& comm, std::span<float> values, Reduce how = Reduce::sum);
void all_reduce(const Communicator& comm, std::span<std::int64_t> values, Reduce how = Reduce::sum);
void all_reduce(const Communicator& comm, std::span<std::size_t> values, Reduce how = Reduce::sum);

template <class T>
T all_sum(const Communicator& comm, T value) {
  all_reduce(comm, std::span(&value, 1), Reduce::sum);
  return value;
}

template <class T>
T all_min(const Communicator& comm, T value) {
  all_reduce(comm, std::span(&value, 1), Reduce::min);
  return value;
}

template <class T>
T all_max(const Communicator& comm, T value) {
  all_reduce(comm, std::span(&value, 1), Reduce::max);
  return value;
}

inline bool any_rank(const Communicator& comm, bool condition) {
  return all_max(comm, std::int64_t{condition ? 1 : 0}) != 0;
}

/// The sum of `value` over the ranks before this one.
std::size_t sum_before(const Communicator& comm, std::size_t value);

/// Reduces `values` over the ranks, and leaves rank r its `counts[r]` of them in `mine`.
void reduce_scatter(const Communicator& comm, std::span<const double> values,
                    std::span<const std::size_t> counts, std::span<double> mine,
                    Reduce how = Reduce::sum);

/// The same operations on items of `item_bytes` each, such as whole rows. Counts are in items.
namespace raw {
void broadcast(const Communicator& comm, void* items, std::size_t count, std::size_t item_bytes,
               int root);
/// `mine` may already lie at its place in `all`.
void all_gather(const Communicator& comm, const void* mine, void* all,
                std::span<const std::size_t> counts, std::size_t item_bytes);
void gather(const Communicator& comm, const void* mine, void* all,
            std::span<const std::size_t> counts, std::size_t item_bytes, int root);
void all_to_all(const Communicator& comm, const void* sent,
                std::span<const std::size_t> send_counts, void* received,
                std::span<const std::size_t> receive_counts, std::size_t item_bytes);
}  // namespace raw

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

inline std::size_t total_of(std::span<const std::size_t> counts) {
  return std::reduce(counts.begin(), counts.end());
}

template <Plain T>
void broadcast(const Communicator& comm, T& value, int root = 0) {
  raw::broadcast(comm, &value, 1, sizeof(T), root);
}

/// For a vector or a string, which takes the root's length.
template <class Container>
  requires(!Plain<Container> && Plain<typename Container::value_type>)
void broadcast(const Communicator& comm, Container& values, int root = 0) {
  std::size_t count = values.size();
  broadcast(comm, count, root);
  values.resize(count);
  raw::broadcast(comm, values.data(), count, sizeof(typename Container::value_type), root);
}

/// Each rank's `value`, by rank.
template <Plain T>
std::vector<T> all_gather(const Communicator& comm, const T& value) {
  std::vector<T> all(static_cast<std::size_t>(comm.size()));
  raw::all_gather(comm, &value, all.data(), std::vector<std::size_t>(all.size(), 1), sizeof(T));
  return all;
}

/// All ranks' values, joined in rank order.
template <Plain T>
std::vector<T> all_join(const Communicator& comm, const std::vector<T>& mine) {
  const std::vector<std::size_t> counts = all_gather(comm, mine.size());
  std::vector<T> all(total_of(counts));
  raw::all_gather(comm, mine.data(), all.data(), counts, sizeof(T));
  return all;
}

/// Not collective. Cuts `letters` into texts of the given lengths.
std::vector<std::string> split_texts(const std::vector<char>& letters,
                                     const std::vector<std::size_t>& lengths);

std::vector<std::string> all_join(const Communicator& comm, const std::vector<std::string>& mine);

/// `all_join` for `root` alone. The other ranks get nothing.
template <Plain T>
std::vector<T> join(const Communicator& comm, const std::vector<T>& mine, int root = 0) {
  const std::vector<std::size_t> counts = all_gather(comm, mine.size());
  std::vector<T> all(comm.rank() == root ? total_of(counts) : 0);
  raw::gather(comm, mine.data(), all.data(), counts, sizeof(T), root);
  return all;
}

}  // namespace otdist
