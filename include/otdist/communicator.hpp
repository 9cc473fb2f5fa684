#pragma once

#include <memory>

namespace otdist {

/// A group of ranks. The default is this process alone, and never calls MPI; `from_mpi` in
/// <otdist/mpi.hpp> makes any other. Copies share one underlying communicator.
class Communicator {
 public:
  struct Handle;

  Communicator() = default;
  Communicator(std::shared_ptr<Handle> handle, int rank, int size)
      : handle_(std::move(handle)), rank_(rank), size_(size) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Handle& handle() const { return *handle_; }

 private:
  std::shared_ptr<Handle> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace otdist
