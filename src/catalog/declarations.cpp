#include "catalog/declarations.hpp"

#include "core/option_range.hpp"
#include "data/prepare.hpp"

namespace otdist::catalog {
namespace {

/// Calls `declare(option, member)` for each member of `ReadOptions` that users set.
void for_each_reading_option(const auto& declare) {
  declare({"features", "NAME", "The key, columns or file that hold the features"},
          &ReadOptions::features);
  declare({"labels", "NAME", "The key, column or file that holds the labels"},
          &ReadOptions::labels);
  declare({"weights", "NAME", "The key, column or file that holds the rows' weights"},
          &ReadOptions::weights);
  declare({"ignore-columns", "LIST", "Columns of a table that are not features"},
          &ReadOptions::ignore_columns);
}

void declare_data(MeasureBinder& bind, DataOptions& options, LabelUse labels) {
  ReadOptions& read_a = bind.read[0];
  ReadOptions& read_b = bind.read[1];
  for_each_reading_option([&](Option option, auto member) {
    bind.sided(std::move(option), read_a.*member, read_b.*member);
  });
  DataOptions::Side& a = options.a;
  DataOptions::Side& b = options.b;
  bind.sided({"classes", "LIST", "Keep only these classes, such as 3,4"}, a.classes, b.classes);
  bind.sided({"min-class-size", "N", "Drop classes of fewer rows"}, a.min_class_size,
             b.min_class_size);
  if (labels == LabelUse::classes) {
    bind.sided({"cluster", "METHOD", "Label the rows by kmeans:K or dbscan[:RADIUS[,MIN]]"},
               a.cluster, b.cluster);
  }
  bind.sided({"max-samples", "N", "Compare only this many rows, chosen by --seed"}, a.max_samples,
             b.max_samples);
  bind.choice({"preprocess",
               "HOW",
               "Scale each row to length 1, or each feature to variance 1",
               {"none", "unit", "standardize"}},
              options.preprocess);
  bind.value({"seed", "N", "Fixes every random choice"}, options.seed);
  for (const DataOptions::Side* side : {&a, &b}) {
    if (side->max_samples || !std::holds_alternative<std::monostate>(side->cluster))
      bind.random = true;
  }
  bind.details_offered.all_label_pairs = bind.details_offered.tables && labels == LabelUse::classes;
  read_a.need_labels = reads_labels(labels, a) || !read_a.labels.empty();
  read_b.need_labels = reads_labels(labels, b) || !read_b.labels.empty();
}

void declare_p(Binder& bind, double& p) {
  bind.value({"p", "P", "The power of distances in the cost, at least 1"}, p);
}

void declare_term_weights(Binder& bind, OtddOptions& options) {
  bind.value({"feature-weight", "X", "The weight of the features in the cost"},
             options.feature_weight);
  bind.value({"label-weight", "X", "That of the labels; by default they count as much"},
             options.label_weight);
}

template <std::size_t... Index>
Inner inner_at(std::size_t index, std::index_sequence<Index...> /*all*/) {
  return std::array{Inner(std::in_place_index<Index>)...}.at(index);
}

/// The options of `method` if it is a `Method`. Others are refused, so `spare` is never set.
template <class Method>
Method& options_of(Inner& method, Method& spare) {
  return std::holds_alternative<Method>(method) ? std::get<Method>(method) : spare;
}

void declare_inner(Binder& bind, Inner& method, double outer_p) {
  std::size_t index = method.index();
  bind.choice({"inner",
               "METHOD",
               "The distance between two labels",
               {"gaussian", "diagonal", "means", "upper-bound", "exact", "sinkhorn", "mismatch",
                "continuous"}},
              index);
  method = inner_at(index, std::make_index_sequence<std::variant_size_v<Inner>>());

  inner::Gaussian spare_gaussian;
  inner::Sinkhorn spare_sinkhorn;
  inner::Sinkhorn& entropic = options_of(method, spare_sinkhorn);
  const bool is_entropic = std::holds_alternative<inner::Sinkhorn>(method);
  auto* exact = std::get_if<inner::Exact>(&method);
  bind.only_with("--inner gaussian", std::holds_alternative<inner::Gaussian>(method), [&] {
    bind.choice({"sqrt", "METHOD", "How matrix roots are found", {"eigen", "newton-schulz"}},
                options_of(method, spare_gaussian).root);
  });
  bind.only_with("--inner exact or sinkhorn", exact != nullptr || is_entropic, [&] {
    bind.value({"inner-p", "Q", "The power within classes; by default that of --p"},
               exact != nullptr ? exact->p : entropic.p, outer_p);
  });
  bind.only_with("--inner sinkhorn", is_entropic, [&] {
    bind.value({"inner-epsilon", "X", "The regularisation within classes"}, entropic.epsilon);
    bind.flag({"no-inner-debias", "", "Leave out the classes' self terms"}, entropic.debias);
  });
}

void declare_max_iterations(Binder& bind, std::int64_t& limit) {
  bind.value({"max-iterations", "N", "Stop here, with wider bounds and exit status 3"}, limit);
}

void declare_stopping(Binder& bind, SolverOptions& solver) {
  bind.value({"tolerance", "X", "The relative width of the bounds on the cost"}, solver.tolerance,
             solver.resolved_tolerance());
  declare_max_iterations(bind, solver.max_iterations);
}

void declare_accuracy(MeasureBinder& bind, SolverOptions& solver) {
  bind.details_offered.tables = bind.details_offered.plan = true;
  bind.exact = solver.outer == Outer::exact;
  solver.feature_cost = std::exchange(bind.feature_cost, {});
  declare_stopping(bind, solver);
  bind.choice({"precision",
               "TYPE",
               "Narrow numbers where the tolerance allows, or never",
               {"auto", "double"}},
              solver.precision);
}

void declare_epsilon(Binder& bind, SolverOptions& solver) {
  bind.value({"epsilon", "X", "The regularisation, in units of cost; by default scale / 1000"},
             solver.epsilon);
}

void declare_debias(Binder& bind, SolverOptions& solver) {
  bind.flag({"no-debias", "", "Give the cross term alone, without the self terms"}, solver.debias);
}

enum class SelfTerms : bool { absent, present };

void declare_solver(MeasureBinder& bind, SolverOptions& solver, SelfTerms self_terms) {
  bind.choice({"outer", "METHOD", "The transport between the datasets", {"sinkhorn", "exact"}},
              solver.outer);
  bind.only_with("--outer sinkhorn", solver.outer == Outer::sinkhorn, [&] {
    declare_epsilon(bind, solver);
    if (self_terms == SelfTerms::present) declare_debias(bind, solver);
  });
  declare_accuracy(bind, solver);
}

template <class Options>
void declare_slicing(MeasureBinder& bind, Options& options) {
  bind.random = true;
  declare_p(bind, options.p);
  bind.value({"projections", "N", "The number of random directions"}, options.projections);
  bind.choice({"projection",
               "KIND",
               "Uniform directions, or convolutions over the image axes",
               {"linear", "conv"}},
              options.projection);
}

}  // namespace

void declare_otdd(MeasureBinder& bind, OtddOptions& options) {
  declare_p(bind, options.p);
  declare_term_weights(bind, options);
  declare_inner(bind, options.inner, options.p);
  declare_solver(bind, options.solver, SelfTerms::present);
  declare_data(bind, options.data, label_use(options.inner));
}

void declare_jdot(MeasureBinder& bind, OtddOptions& options) {
  declare_p(bind, options.p);
  declare_term_weights(bind, options);
  declare_solver(bind, options.solver, SelfTerms::present);
  declare_data(bind, options.data, LabelUse::classes);
}

void declare_sinkhorn(MeasureBinder& bind, TransportOptions& options) {
  declare_p(bind, options.p);
  declare_epsilon(bind, options.solver);
  declare_debias(bind, options.solver);
  declare_accuracy(bind, options.solver);
  declare_data(bind, options.data, LabelUse::none);
}

void declare_wasserstein(MeasureBinder& bind, TransportOptions& options) {
  options.solver.outer = Outer::exact;
  declare_p(bind, options.p);
  declare_accuracy(bind, options.solver);
  declare_data(bind, options.data, LabelUse::none);
}

void declare_otce(MeasureBinder& bind, OtceOptions& options) {
  bind.value({"coefficients", "X,Y,Z", "The score is X * domain + Y * task difference + Z"},
             options.coefficients);
  declare_f_otce(bind, options);
}

void declare_f_otce(MeasureBinder& bind, OtceOptions& options) {
  declare_p(bind, options.p);
  declare_solver(bind, options.solver, SelfTerms::absent);
  declare_data(bind, options.data, LabelUse::classes);
}

void declare_jc_otce(MeasureBinder& bind, JcOtceOptions& options) {
  declare_p(bind, options.p);
  bind.value({"gamma", "X", "The features' share of the cost, from 0 to 1"}, options.gamma);
  declare_inner(bind, options.inner, options.p);
  declare_solver(bind, options.solver, SelfTerms::absent);
  declare_data(bind, options.data, LabelUse::classes);
}

void declare_sliced(MeasureBinder& bind, SlicedOptions& options) {
  declare_slicing(bind, options);
  declare_data(bind, options.data, LabelUse::none);
}

void declare_sotdd(MeasureBinder& bind, SotddOptions& options) {
  declare_slicing(bind, options);
  bind.value({"moments", "K", "The number of moments that stand for a class"}, options.moments);
  bind.choice({"moment-orders", "HOW", "Orders 1 to K, or random ones", {"fixed", "poisson"}},
              options.moment_orders);
  declare_data(bind, options.data, LabelUse::classes);
}

void declare_gromov(MeasureBinder& bind, GromovOptions& options) {
  bind.value({"tolerance", "X", "Stop once a step gains less than this share of the cost"},
             options.tolerance);
  declare_max_iterations(bind, options.max_iterations);
  declare_data(bind, options.data, LabelUse::none);
}

void declare_features_only(MeasureBinder& bind, DataOptions& options) {
  declare_data(bind, options, LabelUse::none);
}

void declare_solve(Binder& bind, SolverOptions& options) {
  bind.value({"epsilon", "X", "The regularisation, in units of cost; by default none"},
             options.epsilon);
  options.outer = options.epsilon ? Outer::sinkhorn : Outer::exact;
  declare_stopping(bind, options);
}

void declare_resources(Binder& bind, Resources& resources) {
  constexpr int kMostThreads = 1024;
  bind.value({"threads", "N", "Threads per rank; by default its share of the cores"},
             resources.threads);
  bind.value({"memory", "SIZE", "Memory per rank, such as 4G; by default most of its share"},
             resources.memory);
  if (resources.threads) check_range("threads", *resources.threads, 1, kMostThreads);
}

void declare_shards(Binder& bind, std::optional<std::int64_t>& shards) {
  bind.value({"shards", "N", "How many files to write; by default one for each 256 MiB"}, shards);
}

void declare_reading(Binder& bind, ReadOptions& options) {
  for_each_reading_option(
      [&](Option option, auto member) { bind.value(std::move(option), options.*member); });
}

}  // namespace otdist::catalog
