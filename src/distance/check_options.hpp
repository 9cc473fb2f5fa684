#pragma once

#include "otdist/options.hpp"

// Each throws `InputError` for a value out of range, and names it as the command line does.
namespace otdist {

void check(const DataOptions& options);
void check(const SolverOptions& options);
void check(const Inner& method);
void check(const TransportOptions& options);
void check(const OtddOptions& options);
void check(const OtceOptions& options);
void check(const JcOtceOptions& options);
void check(const SlicedOptions& options);
void check(const SotddOptions& options);
void check(const GromovOptions& options);

}  // namespace otdist
