#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "parallel/wire.hpp"

namespace otdist {

/// The work that a run need not do again. It is a set of named lists, to which any rank adds in
/// memory, in no order. Saving moves them to rank 0, which also holds what an earlier run saved, so
/// nothing in them may depend on the ranks. The default is inactive, and its methods do nothing.
class Checkpoint {
 public:
  using Lists = std::map<std::string, std::vector<char>>;

  /// Where it lies between runs. Only rank 0 needs `lists` and `write`.
  struct Store {
    std::string name;
    Lists lists;
    std::function<void(const Lists&)> write;
  };

  Checkpoint() = default;
  /// Without an `interval` in seconds, saves come as often as is cheap.
  Checkpoint(Communicator comm, Store store, std::optional<double> interval);

  [[nodiscard]] bool active() const { return active_; }
  /// The seconds between saves, for loops that must pause to allow one.
  [[nodiscard]] double interval() const;

  /// Adds to a list. Any thread may call it.
  template <class T>
  void add(const std::string& name, std::vector<T> items) {
    if (active_) add_bytes(name, wire::pack_all(std::move(items)));
  }

  /// Collective. Replaces a list by all ranks' `items`.
  template <class T>
  void replace(const std::string& name, std::vector<T> items) {
    if (!active_) return;
    lists_.erase(name);
    add(name, std::move(items));
  }

  /// Collective. This rank's part of a list. Until this run adds to it, rank 0 has it all.
  template <class T>
  [[nodiscard]] std::vector<T> held(const std::string& name) const {
    std::vector<T> items;
    read(name, [&](std::span<const char> bytes) { items = wire::unpack_all<T>(bytes); });
    return items;
  }

  /// Collective. Records `values`, which are the same on every rank, and saves if it is time.
  template <class... T>
  void keep(const std::string& name, const std::tuple<T&...>& values) {
    using Record = std::tuple<std::remove_const_t<T>...>;
    replace(name, std::vector<Record>(comm_.rank() == 0 ? 1 : 0, values));
    save_if_due();
  }

  /// Collective. Sets `values` to those that were kept, if any were.
  template <class... T>
  [[nodiscard]] bool recall(const std::string& name, std::tuple<T&...> values) const {
    const auto records = wire::all_join(comm_, held<std::tuple<T...>>(name));
    if (!records.empty()) values = records.front();
    return !records.empty();
  }

  /// Collective. Refuses a checkpoint that was made with another `fingerprint` of `what`.
  void confirm(const std::string& what, std::uint64_t fingerprint);

  /// Collective. Throws `Error` if it cannot be written.
  void save();
  /// Collective.
  void save_if_due();

 private:
  using Clock = std::chrono::steady_clock;

  void add_bytes(const std::string& name, const std::vector<char>& bytes);
  /// Collective. Refuses the checkpoint if `unpack` finds this rank's part of the list cut short.
  void read(const std::string& name, FunctionRef<void(std::span<const char>)> unpack) const;

  bool active_ = false;
  Communicator comm_;
  std::string name_;
  Lists lists_;
  std::function<void(const Lists&)> write_;
  std::optional<double> interval_;
  Clock::time_point last_save_ = Clock::now();
  double seconds_to_save_ = 0;
  bool changed_ = false;
  std::mutex mutex_;
};

}  // namespace otdist
