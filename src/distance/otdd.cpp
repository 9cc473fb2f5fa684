#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "otdist/measures.hpp"

namespace otdist {

Result otdd(const Dataset& a, const Dataset& b, const OtddOptions& options,
            const Context& context) {
  check(options);
  const bool regression = std::holds_alternative<inner::Continuous>(options.inner);
  DatasetTransport transport(a, b, options, regression ? LabelUse::targets : LabelUse::classes,
                             context);
  transport.measure_cost();
  return transport.result("otdd");
}

}  // namespace otdist
