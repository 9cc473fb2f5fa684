#include "parallel/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "otdist/error.hpp"
#include "parallel/agreement.hpp"

namespace otdist {
namespace {

constexpr double kShortestInterval = 10;
/// However slow the disk, saving takes no more of the run than this.
constexpr double kShareOfTime = 0.01;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Checkpoint::Checkpoint(Communicator comm, Store store, std::optional<double> interval)
    : active_(true),
      comm_(std::move(comm)),
      name_(std::move(store.name)),
      lists_(std::move(store.lists)),
      write_(std::move(store.write)),
      interval_(interval) {}

double Checkpoint::interval() const {
  return interval_.value_or(std::max(kShortestInterval, seconds_to_save_ / kShareOfTime));
}

void Checkpoint::add_bytes(const std::string& name, const std::vector<char>& bytes) {
  if (bytes.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::vector<char>& list = lists_[name];
  list.insert(list.end(), bytes.begin(), bytes.end());
  changed_ = true;
}

void Checkpoint::read(const std::string& name,
                      FunctionRef<void(std::span<const char>)> unpack) const {
  agree_on_failure(comm_, [&] {
    const auto list = lists_.find(name);
    try {
      if (list != lists_.end()) unpack(list->second);
    } catch (const wire::CutShort&) {
      throw InputError(fmt::format(
          "{}: is a checkpoint whose list '{}' is cut short; name another folder, or remove it",
          name_, name));
    }
  });
}

void Checkpoint::confirm(const std::string& what, std::uint64_t fingerprint) {
  const std::string name = "fingerprint of " + what;
  std::uint64_t saved = 0;
  if (!recall(name, std::tie(saved))) {
    add(name, std::vector(comm_.rank() == 0 ? 1 : 0, fingerprint));
  } else if (saved != fingerprint) {
    throw InputError(fmt::format(
        "{}: is a checkpoint of other data ({} has changed); name another folder, or remove it",
        name_, what));
  }
}

void Checkpoint::save() {
  if (!active_ || !any_rank(comm_, changed_)) return;
  const Clock::time_point start = Clock::now();
  using Part = std::pair<std::string, std::vector<char>>;
  std::vector<Part> parts;
  if (comm_.rank() != 0) {
    parts.assign(lists_.begin(), lists_.end());
    lists_.clear();
  }
  const std::vector<char> joined = join(comm_, wire::pack_all(std::move(parts)));
  agree_on_failure(comm_, [&] {
    if (comm_.rank() != 0) return;
    for (const auto& [name, bytes] : wire::unpack_all<Part>(joined)) add_bytes(name, bytes);
    write_(lists_);
  });
  changed_ = false;
  seconds_to_save_ = seconds_since(start);
  last_save_ = Clock::now();
}

void Checkpoint::save_if_due() {
  if (active_ && any_rank(comm_, seconds_since(last_save_) >= interval())) save();
}

}  // namespace otdist
