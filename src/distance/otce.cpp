#include "distance/check_options.hpp"
#include "distance/dataset_transport.hpp"
#include "distance/result_values.hpp"
#include "otdist/measures.hpp"

namespace otdist {
namespace {

/// Collective. H(Y_B | Y_A) in nats.
double conditional_entropy(CrossPlan& plan) {
  const Run::Phase phase(plan.run(), "plan");
  const std::vector<PairMass>& joint = plan.class_masses();
  const std::vector<double>& given = plan.sample(0).classes.masses;
  const double entropy = sum_over(plan.run().comm(), joint.size(), [&](std::size_t k) {
    const auto& [pair, mass] = joint[k];
    return mass * std::log(given[pair.row] / mass);
  });
  return std::max(entropy, 0.0);
}

/// Collective. The score is minus the task difference, under the plan of the ground cost.
Result transferability(const Dataset& source, const Dataset& target, const OtddOptions& ground,
                       const Context& context, std::string measure) {
  DatasetTransport transport(source, target, ground, LabelUse::classes, context);
  CrossPlan plan = transport.cross_term();
  const double task_difference = conditional_entropy(plan);
  transport.explain(plan);
  Result result = transport.result(std::move(measure));
  result.task_difference = task_difference;
  result.score = 0 - task_difference;
  return result;
}

}  // namespace

Result f_otce(const Dataset& source, const Dataset& target, const OtceOptions& options,
              const Context& context) {
  check(options);
  return transferability(
      source, target,
      {.p = options.p, .label_weight = 0, .solver = options.solver, .data = options.data}, context,
      "f-otce");
}

Result otce(const Dataset& source, const Dataset& target, const OtceOptions& options,
            const Context& context) {
  Result result = f_otce(source, target, options, context);
  result.measure = "otce";
  result.domain_difference = result.linear_cost;
  result.score = score_of(result, options.coefficients);
  return result;
}

Result jc_otce(const Dataset& source, const Dataset& target, const JcOtceOptions& options,
               const Context& context) {
  check(options);
  return transferability(source, target,
                         {.p = options.p,
                          .feature_weight = options.gamma,
                          .label_weight = 1 - options.gamma,
                          .inner = options.inner,
                          .solver = options.solver,
                          .data = options.data},
                         context, "jc-otce");
}

}  // namespace otdist
