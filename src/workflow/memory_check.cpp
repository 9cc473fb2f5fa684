#include "workflow/memory_check.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/words.hpp"
#include "otdist/error.hpp"

namespace otdist {

double rows_per_part(Shape shape, int parts) {
  return std::ceil(static_cast<double>(shape.rows) / parts);
}

double own_rows_memory(Shape shape, int ranks) {
  return rows_per_part(shape, ranks) * static_cast<double>(shape.width) * shape.value_bytes;
}

double rough_memory_need(Shape a, Shape b, int ranks, int /*threads*/) {
  constexpr double kCopies = 3;
  constexpr double kBytesPerRow = 4096;
  return kCopies * (own_rows_memory(a, ranks) + own_rows_memory(b, ranks)) +
         kBytesPerRow * (rows_per_part(a, ranks) + rows_per_part(b, ranks));
}

MemoryNeed with_preprocessing(const MemoryNeed& need, Preprocess how) {
  if (how == Preprocess::none) return need;
  return [need](Shape a, Shape b, int ranks, int threads) {
    const double as_read = own_rows_memory(a, ranks) + own_rows_memory(b, ranks);
    a.value_bytes = b.value_bytes = sizeof(double);
    return as_read + need(a, b, ranks, threads);
  };
}

void refuse_unless_fits(const MemoryNeed& need, Shape a, Shape b, int ranks, int threads,
                        std::size_t budget) {
  constexpr int kMostRanks = 1 << 20;
  const auto allowed = static_cast<double>(budget);
  const double needed = need(a, b, ranks, threads);
  if (needed <= allowed) return;
  int enough = ranks + 1;
  while (enough <= kMostRanks && need(a, b, enough, threads) > allowed) {
    // Past small counts, try only those that make squarish grids.
    enough = enough < 4096 ? enough + 1 : (enough / 4096 + 1) * 4096;
  }
  const std::string remedy =
      enough <= kMostRanks
          ? fmt::format("run on {} ranks with that much each, or allow more", enough)
          : "no number of ranks would do with so little, so allow more";
  throw InputError(fmt::format(
      "the job needs about {} of memory per rank on {} rank{}, and each may use {}; {} (--memory, "
      "the allocation, ulimit)",
      readable_bytes(needed), ranks, ranks == 1 ? "" : "s", readable_bytes(allowed), remedy));
}

}  // namespace otdist
