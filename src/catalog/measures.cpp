#include "catalog/measures.hpp"

#include <vector>

#include "otdist/measures.hpp"

namespace otdist::catalog {

std::span<const Measure> measures() {
  // A row is {{name, summary, alias if any}, function, its options, its need of memory}, such as
  // {{"otdd", "Dataset distance"}, otdd, declare_otdd, labelled_transport_memory}.
  static const std::vector<Measure> table = {
      {{"sliced", "Sliced Wasserstein distance"}, sliced, declare_sliced, sliced_memory},
      {{"sotdd", "Sliced dataset distance"}, sotdd, declare_sotdd, sliced_memory},
  };
  return table;
}

}  // namespace otdist::catalog
