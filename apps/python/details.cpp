#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/bindings.hpp"

namespace otdist::python {
namespace {

/// Every `step`-th value from `first`, read-only.
template <class T>
nb::object view(const T* first, std::size_t count, std::size_t step, nb::handle owner) {
  return nb::cast(
      nb::ndarray<nb::numpy, const T>(first, {count}, owner, {static_cast<std::int64_t>(step)}));
}

template <class Item, class T>
nb::object column(const std::vector<Item>& items, T Item::* member, nb::handle owner) {
  static_assert(sizeof(Item) % sizeof(T) == 0);
  static const Item none;
  const Item& first = items.empty() ? none : items.front();
  return view(&(first.*member), items.size(), sizeof(Item) / sizeof(T), owner);
}

}  // namespace

nb::object details_of(const Result& result) {
  if (!result.details) return nb::none();
  using Kept = std::shared_ptr<const Details>;
  const nb::capsule owner(new Kept(result.details),
                          [](void* kept) noexcept { delete static_cast<Kept*>(kept); });
  const Details& details = *result.details;
  nb::dict arrays;
  for (std::size_t k = 0; k < 2; ++k) {
    const Details::Side& side = details.sides[k];
    const auto key = [&](const std::string& name) {
      return nb::cast(name + (k == 0 ? "_a" : "_b"));
    };
    arrays[key("classes")] = side.classes;
    arrays[key("potential")] = view(side.potential.data(), side.potential.size(), 1, owner);
    arrays[key("cost_share")] = view(side.cost_share.data(), side.cost_share.size(), 1, owner);
  }
  arrays["pair_a"] = column(details.class_pairs, &ClassPair::a, owner);
  arrays["pair_b"] = column(details.class_pairs, &ClassPair::b, owner);
  arrays["pair_mass"] = column(details.class_pairs, &ClassPair::mass, owner);
  arrays["pair_distance"] = column(details.class_pairs, &ClassPair::distance, owner);
  arrays["plan_row"] = column(details.plan, &PlanEntry::row, owner);
  arrays["plan_column"] = column(details.plan, &PlanEntry::column, owner);
  arrays["plan_mass"] = column(details.plan, &PlanEntry::mass, owner);
  arrays["plan_is_sample"] = details.plan_is_sample;
  return arrays;
}

}  // namespace otdist::python
