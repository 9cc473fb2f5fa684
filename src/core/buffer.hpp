#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace otdist {

/// Aligned for any vector unit, and on huge pages if large: faulting in small pages costs more
/// than most passes over the memory.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept {
    free_aligned(memory, count * sizeof(T));
  }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A vector for bulk numbers. `Buffer<T>(n)` and `resize(n)` leave them uninitialised, so the
/// threads that fill them touch their pages first.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace otdist
