#include "catalog/measures.hpp"

#include <vector>

#include "otdist/measures.hpp"

namespace otdist::catalog {

std::span<const Measure> measures() {
  static const std::vector<Measure> table = {
      {{"otdd", "Optimal transport dataset distance between labelled datasets"},
       otdd,
       declare_otdd,
       labelled_transport_memory},
      {{"sinkhorn", "Sinkhorn divergence of the features"},
       sinkhorn,
       declare_sinkhorn,
       transport_memory},
      {{"wasserstein", "Exact Wasserstein distance of the features"},
       wasserstein,
       declare_wasserstein,
       transport_memory},

      {{"gaussian", "Distance between fitted Gaussians; its cost is the FID", "fid"},
       gaussian,
       declare_features_only,
       gaussian_memory},
      {{"sliced", "Sliced Wasserstein distance"}, sliced, declare_sliced, sliced_memory},
      {{"sotdd", "Sliced dataset distance"}, sotdd, declare_sotdd, sliced_memory},
  };
  return table;
}

}  // namespace otdist::catalog
