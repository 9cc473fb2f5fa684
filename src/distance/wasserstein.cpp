#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "otdist/measures.hpp"

namespace otdist {

Result wasserstein(const Dataset& a, const Dataset& b, const TransportOptions& options,
                   const Context& context) {
  OtddOptions exact{
      .p = options.p, .label_weight = 0, .solver = options.solver, .data = options.data};
  exact.solver.outer = Outer::exact;
  check(exact);
  DatasetTransport transport(a, b, exact, LabelUse::none, context);
  transport.measure_cost();
  return transport.result("wasserstein");
}

}  // namespace otdist
