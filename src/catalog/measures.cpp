#include "catalog/measures.hpp"

#include <vector>

#include "otdist/error.hpp"
#include "otdist/measures.hpp"

namespace otdist::catalog {

Job Measure::configure(const Settings& settings, FeatureCost feature_cost) const {
  MeasureBinder bind(settings);
  bind.feature_cost = std::move(feature_cost);
  Job job = configure_(bind);
  if (bind.feature_cost) {
    throw InputError(std::string(title.name) + " does not use a feature cost; leave it out");
  }
  return job;
}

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
      {{"otce", "Transferability from source A to target B; higher is better"},
       otce,
       declare_otce,
       transport_memory},
      {{"f-otce", "Transferability from the task difference alone"},
       f_otce,
       declare_f_otce,
       transport_memory},
      {{"jc-otce", "Transferability under a cost on features and labels"},
       jc_otce,
       declare_jc_otce,
       labelled_transport_memory},
      {{"jdot", "Joint-distribution transport over one shared set of labels"},
       jdot,
       declare_jdot,
       transport_memory},
      {{"gromov", "Gromov-Wasserstein distance; the widths may differ"},
       gromov,
       declare_gromov,
       gromov_memory},
      {{"mmd", "Maximum mean discrepancy of the features"},
       mmd,
       declare_features_only,
       kernel_sum_memory},
  };
  return table;
}

}  // namespace otdist::catalog
