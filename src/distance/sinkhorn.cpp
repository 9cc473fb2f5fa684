#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "otdist/measures.hpp"

namespace otdist {

Result sinkhorn(const Dataset& a, const Dataset& b, const TransportOptions& options,
                const Context& context) {
  check(options);
  DatasetTransport transport(
      a, b, {.p = options.p, .label_weight = 0, .solver = options.solver, .data = options.data},
      LabelUse::none, context);
  transport.measure_cost();
  return transport.result("sinkhorn");
}

}  // namespace otdist
