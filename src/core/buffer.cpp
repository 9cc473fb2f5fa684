#include "core/buffer.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstdint>

#include "core/arithmetic.hpp"

namespace otdist {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Large blocks bypass the heap, whose holes between them stay resident and can double the peak.
constexpr std::size_t kLeastMapped = 2 * kHugePage;

/// Maps a huge page too many, and gives back the ends.
void* map_aligned(std::size_t size) {
  void* const start =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  const auto address = std::bit_cast<std::uintptr_t>(start);
  const std::size_t lead = round_up(address, kHugePage) - address;
  std::byte* const memory = static_cast<std::byte*>(start) + lead;
  if (lead > 0) munmap(start, lead);
  munmap(memory + size, kHugePage - lead);
  return memory;
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (bytes < kLeastMapped) return ::operator new(bytes, std::align_val_t{kCacheLine});
  void* const memory = map_aligned(round_up(bytes, kHugePage));
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  if (bytes < kLeastMapped) {
    ::operator delete(memory, std::align_val_t{kCacheLine});
  } else {
    munmap(memory, round_up(bytes, kHugePage));
  }
}

}  // namespace otdist
