#pragma once

#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "parallel/collectives.hpp"

// Packs nested values, for other ranks or a checkpoint. A struct takes part by listing its members
// in `fields()`, or in a function `fields_of` in its namespace. A `Plain` one that does not is
// copied whole, so it must have no padding if it is to be saved. Checkpoints hold these bytes, so
// the layout cannot change.
namespace otdist::wire {

/// Thrown by `unpack`, on this rank alone.
struct CutShort : std::runtime_error {
  CutShort() : std::runtime_error("a packed value is cut short") {}
};

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
concept Record = requires(T value) { value.fields(); } || requires(T value) { fields_of(value); } ||
                 requires { sizeof(std::tuple_size<T>); };

template <Record T>
void for_each_field(T& value, const auto& visit) {
  const auto visit_all = [&](auto&... field) { (visit(field), ...); };
  if constexpr (requires { value.fields(); }) {
    std::apply(visit_all, value.fields());
  } else if constexpr (requires { fields_of(value); }) {
    std::apply(visit_all, fields_of(value));
  } else {
    std::apply(visit_all, value);
  }
}

/// An optional `Plain` value always takes its room: the value, a flag, and this many spare bytes.
/// Any other is a flag, and then the value if there is one.
template <Plain T>
inline constexpr std::size_t kBytesAfterFlag = alignof(T) - 1;

template <class T>
void pack(T& value, std::vector<char>& out) {
  if constexpr (Optional<T>) {
    using Item = T::value_type;
    bool present = value.has_value();
    if constexpr (Plain<Item>) {
      Item item = value.value_or(Item{});
      pack(item, out);
      pack(present, out);
      out.resize(out.size() + kBytesAfterFlag<Item>);
    } else {
      pack(present, out);
      if (present) pack(*value, out);
    }
  } else if constexpr (Record<T>) {
    for_each_field(value, [&](auto& field) { pack(field, out); });
  } else if constexpr (Plain<T>) {
    out.resize(out.size() + sizeof(T));
    std::memcpy(&out[out.size() - sizeof(T)], &value, sizeof(T));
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

/// Removes the first `count` bytes from `in`.
inline const char* take(std::span<const char>& in, std::size_t count) {
  if (count > in.size()) throw CutShort();
  const char* const first = in.data();
  in = in.subspan(count);
  return first;
}

/// `value` must be as its default constructor left it.
template <class T>
void unpack(T& value, std::span<const char>& in) {
  if constexpr (Optional<T>) {
    using Item = T::value_type;
    if constexpr (Plain<Item>) {
      unpack(value.emplace(), in);
      if (*take(in, 1 + kBytesAfterFlag<Item>) == 0) value.reset();
    } else if (*take(in, 1) != 0) {
      unpack(value.emplace(), in);
    }
  } else if constexpr (Record<T>) {
    for_each_field(value, [&](auto& field) { unpack(field, in); });
  } else if constexpr (std::is_same_v<T, bool>) {
    value = *take(in, 1) != 0;
  } else if constexpr (Plain<T>) {
    std::memcpy(&value, take(in, sizeof(T)), sizeof(T));
  } else {
    std::size_t count = 0;
    unpack(count, in);
    if constexpr (std::is_same_v<typename T::value_type, char>) {
      const char* const letters = take(in, count);
      value.assign(letters, letters + count);
    } else {
      // One at a time, so that a false count runs out of bytes before it takes the memory.
      for (value.clear(); value.size() < count;) unpack(value.emplace_back(), in);
    }
  }
}

template <class T>
std::vector<char> pack_all(std::vector<T> items) {
  std::vector<char> packed;
  for (T& item : items) pack(item, packed);
  return packed;
}

template <class T>
std::vector<T> unpack_all(std::span<const char> packed) {
  std::vector<T> items;
  while (!packed.empty()) unpack(items.emplace_back(), packed);
  return items;
}

/// Collective. All ranks' items, in rank order.
template <class T>
std::vector<T> all_join(const Communicator& comm, std::vector<T> mine) {
  return unpack_all<T>(otdist::all_join(comm, pack_all(std::move(mine))));
}

}  // namespace otdist::wire
