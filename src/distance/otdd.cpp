#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "otdist/measures.hpp"

namespace otdist {

Result otdd(const Dataset& a, const Dataset& b, const OtddOptions& options,
            const Context& context) {
  check(options);
  DatasetTransport transport(a, b, options, label_use(options.inner), context);
  transport.measure_cost();
  return transport.result("otdd");
}

}  // namespace otdist
