#pragma once

#include "otdist/context.hpp"
#include "otdist/dataset.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"

// Every measure is collective over `context.comm`, and throws `InputError` on bad input.
namespace otdist {

/// The optimal transport dataset distance between two labelled datasets.
Result otdd(const Dataset& a, const Dataset& b, const OtddOptions& options = {},
            const Context& context = {});

/// The Sinkhorn divergence of the features.
Result sinkhorn(const Dataset& a, const Dataset& b, const TransportOptions& options = {},
                const Context& context = {});

/// The exact Wasserstein distance of the features, whatever `options.solver.outer` says.
Result wasserstein(const Dataset& a, const Dataset& b, const TransportOptions& options = {},
                   const Context& context = {});

/// Joint-distribution transport: `otdd` with `inner::Mismatch`, whatever `options.inner` says.
Result jdot(const Dataset& a, const Dataset& b, const OtddOptions& options = {},
            const Context& context = {});

/// The Wasserstein distance between the two fitted Gaussians. Its cost is the FID.
Result gaussian(const Dataset& a, const Dataset& b, const DataOptions& options = {},
                const Context& context = {});

/// The sliced Wasserstein distance of the features.
Result sliced(const Dataset& a, const Dataset& b, const SlicedOptions& options = {},
              const Context& context = {});

/// The sliced optimal transport dataset distance.
Result sotdd(const Dataset& a, const Dataset& b, const SotddOptions& options = {},
             const Context& context = {});

/// Transferability from `source` to `target`; higher is better.
Result otce(const Dataset& source, const Dataset& target, const OtceOptions& options = {},
            const Context& context = {});

/// `otce` from the task difference alone, so `options.coefficients` plays no part.
Result f_otce(const Dataset& source, const Dataset& target, const OtceOptions& options = {},
              const Context& context = {});

/// `f_otce` from the plan of the `otdd` cost.
Result jc_otce(const Dataset& source, const Dataset& target, const JcOtceOptions& options = {},
               const Context& context = {});

/// A local minimum of the Gromov-Wasserstein cost. The datasets may differ in width.
Result gromov(const Dataset& a, const Dataset& b, const GromovOptions& options = {},
              const Context& context = {});

/// The maximum mean discrepancy of the features, with a Gaussian kernel.
Result mmd(const Dataset& a, const Dataset& b, const DataOptions& options = {},
           const Context& context = {});

}  // namespace otdist
