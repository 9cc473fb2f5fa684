#include "solver/transport.hpp"

#include "parallel/memory.hpp"

namespace otdist {

std::size_t spare_memory(const CostMatrix& matrix, const Context& context) {
  const std::size_t lines = matrix.rows().size() + matrix.columns().size();
  const std::size_t needed =
      resident_memory() + lines * (kSolverBytesPerLine + matrix.width() * sizeof(std::int16_t));
  return all_min(matrix.comm(), std::max(memory_budget(context), needed) - needed);
}

}  // namespace otdist
