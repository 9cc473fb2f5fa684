#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace otdist::testing {

/// Runs `check` with the kernels of each instruction set that this processor has.
template <class Check>
void on_each_target(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace otdist::testing
