#include "catalog/measures.hpp"

#include <vector>

#include "otdist/measures.hpp"

namespace otdist::catalog {

std::span<const Measure> measures() {
  // A row is {{name, summary, alias if any}, function, its options, its need of memory}, such as
  // {{"otdd", "Dataset distance"}, otdd, declare_otdd, labelled_transport_memory}.
  static const std::vector<Measure> table = {};
  return table;
}

}  // namespace otdist::catalog
