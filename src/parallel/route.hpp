#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "parallel/collectives.hpp"

namespace otdist {

/// Carries each of this rank's items to a rank of its choice, and replies back again. Items
/// arrive ordered by sender, and from one sender in their old order.
class Route {
 public:
  Route() = default;
  /// Collective.
  Route(Communicator comm, std::span<const int> destinations);

  /// Collective. `items` has one entry per destination.
  template <Plain T>
  [[nodiscard]] std::vector<T> forward(const std::vector<T>& items) const {
    std::vector<T> sent(order_.size());
    for (std::size_t k = 0; k < order_.size(); ++k) sent[k] = items[order_[k]];
    std::vector<T> received(arrivals());
    forward_packed(sent.data(), received.data(), sizeof(T));
    return received;
  }

  /// Collective. `replies` has one entry per arrival; the result has one per destination.
  template <Plain T>
  [[nodiscard]] std::vector<T> backward(const std::vector<T>& replies) const {
    std::vector<T> received(order_.size());
    backward_packed(replies.data(), received.data(), sizeof(T));
    std::vector<T> items(order_.size());
    for (std::size_t k = 0; k < order_.size(); ++k) items[order_[k]] = received[k];
    return items;
  }

  /// Collective. The same for items of any size, which lie in `order()` on the sender's side.
  void forward_packed(const void* sent, void* received, std::size_t item_bytes) const;
  void backward_packed(const void* replies, void* received, std::size_t item_bytes) const;

  /// The items' indices, grouped by destination.
  [[nodiscard]] const std::vector<std::size_t>& order() const { return order_; }
  [[nodiscard]] std::size_t arrivals() const { return total_of(receive_counts_); }
  [[nodiscard]] const Communicator& comm() const { return comm_; }

 private:
  Communicator comm_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> send_counts_;
  std::vector<std::size_t> receive_counts_;
};

}  // namespace otdist
