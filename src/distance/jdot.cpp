#include "otdist/measures.hpp"

namespace otdist {

Result jdot(const Dataset& a, const Dataset& b, const OtddOptions& options,
            const Context& context) {
  OtddOptions joint = options;
  joint.inner = inner::Mismatch{};
  Result result = otdd(a, b, joint, context);
  result.measure = "jdot";
  return result;
}

}  // namespace otdist
