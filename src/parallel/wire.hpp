#pragma once

#include <cstring>
#include <string>
#include <tuple>
#include <vector>

#include "parallel/collectives.hpp"

// Packs nested values, for other ranks or a checkpoint. A struct takes part by listing its members
// in `fields()`, or in a function `fields_of` in its namespace.
namespace otdist::wire {

template <class T>
void pack(T& value, std::vector<char>& out) {
  if constexpr (Plain<T>) {
    out.resize(out.size() + sizeof(T));
    std::memcpy(&out[out.size() - sizeof(T)], &value, sizeof(T));
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (pack(field, out), ...); }, value.fields());
  } else if constexpr (requires { fields_of(value); }) {
    std::apply([&](auto&... field) { (pack(field, out), ...); }, fields_of(value));
  } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
    std::apply([&](auto&... field) { (pack(field, out), ...); }, value);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    pack(present, out);
    if (present) pack(*value, out);
  } else {
    std::size_t count = value.size();
    pack(count, out);
    if constexpr (std::is_same_v<typename T::value_type, char>) {
      out.insert(out.end(), value.begin(), value.end());
    } else {
      for (auto& item : value) pack(item, out);
    }
  }
}

template <class T>
void unpack(T& value, const char*& in) {
  if constexpr (Plain<T>) {
    std::memcpy(&value, in, sizeof(T));
    in += sizeof(T);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (unpack(field, in), ...); }, value.fields());
  } else if constexpr (requires { fields_of(value); }) {
    std::apply([&](auto&... field) { (unpack(field, in), ...); }, fields_of(value));
  } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
    std::apply([&](auto&... field) { (unpack(field, in), ...); }, value);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = false;
    unpack(present, in);
    if (present) unpack(value.emplace(), in);
  } else {
    std::size_t count = 0;
    unpack(count, in);
    value.resize(count);
    for (auto& item : value) unpack(item, in);
  }
}

template <class T>
std::vector<char> pack_all(std::vector<T> items) {
  std::vector<char> packed;
  for (T& item : items) pack(item, packed);
  return packed;
}

template <class T>
std::vector<T> unpack_all(const std::vector<char>& packed) {
  std::vector<T> items;
  for (const char* in = packed.data(); in != packed.data() + packed.size();) {
    unpack(items.emplace_back(), in);
  }
  return items;
}

/// Collective. All ranks' items, in rank order.
template <class T>
std::vector<T> all_join(const Communicator& comm, std::vector<T> mine) {
  return unpack_all<T>(otdist::all_join(comm, pack_all(std::move(mine))));
}

}  // namespace otdist::wire
