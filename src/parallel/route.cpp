#include "parallel/route.hpp"

#include <utility>

namespace otdist {

Route::Route(Communicator comm, std::span<const int> destinations)
    : comm_(std::move(comm)),
      order_(destinations.size()),
      send_counts_(static_cast<std::size_t>(comm_.size())),
      receive_counts_(send_counts_.size()) {
  for (const int rank : destinations) ++send_counts_[static_cast<std::size_t>(rank)];
  std::vector<std::size_t> next(send_counts_.size());
  std::exclusive_scan(send_counts_.begin(), send_counts_.end(), next.begin(), std::size_t{0});
  for (std::size_t item = 0; item < destinations.size(); ++item) {
    order_[next[static_cast<std::size_t>(destinations[item])]++] = item;
  }
  const std::vector<std::size_t> ones(send_counts_.size(), 1);
  raw::all_to_all(comm_, send_counts_.data(), ones, receive_counts_.data(), ones,
                  sizeof(std::size_t));
}

void Route::forward_packed(const void* sent, void* received, std::size_t item_bytes) const {
  raw::all_to_all(comm_, sent, send_counts_, received, receive_counts_, item_bytes);
}

void Route::backward_packed(const void* replies, void* received, std::size_t item_bytes) const {
  raw::all_to_all(comm_, replies, receive_counts_, received, send_counts_, item_bytes);
}

}  // namespace otdist
