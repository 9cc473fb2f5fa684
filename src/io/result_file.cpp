#include "io/result_file.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "io/hdf5/writer.hpp"
#include "io/staging.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kBatchItems = std::size_t{1} << 18;

/// Every method is collective, and a failure on rank 0 is thrown on all.
class ResultWriter {
 public:
  ResultWriter(const std::string& path, Communicator comm) : comm_(std::move(comm)) {
    on_root([&] {
      staged_.emplace(path, Staged::Kind::file);
      file_.emplace(staged_->path(), path);
    });
  }

  void add_side(const std::string& group, const Details::Side& side) {
    if (!side.classes.empty()) on_root([&] { file_->add(group + "/classes", side.classes); });
    add_list(group + "/potential", side.potential, std::identity());
    add_list(group + "/cost_share", side.cost_share, std::identity());
  }

  void add_tables(const Details& details) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    add_table("label_distances", details, &ClassPair::distance, kNan);
    add_table("label_mass", details, &ClassPair::mass, 0);
  }

  void add_plan(const Details& details) {
    add_list("plan/row", details.plan, &PlanEntry::row);
    add_list("plan/column", details.plan, &PlanEntry::column);
    add_list("plan/mass", details.plan, &PlanEntry::mass);
    on_root([&] { file_->set_attribute("plan", details.plan_is_sample ? "sample" : "whole"); });
  }

  void finish(const std::string& json) {
    on_root([&] {
      file_->set_attribute("json", json);
      file_->close();
      staged_->commit();
    });
  }

 private:
  void on_root(FunctionRef<void()> work) const {
    agree_on_failure(comm_, [&] {
      if (comm_.rank() == 0) work();
    });
  }

  /// One `field` of all ranks' `items`, in rank order.
  template <class Item, class Field>
  void add_list(const std::string& key, const std::vector<Item>& items, Field field) {
    using Value = std::remove_cvref_t<std::invoke_result_t<Field, const Item&>>;
    const std::size_t total = all_sum(comm_, items.size());
    const std::size_t first = sum_before(comm_, items.size());
    on_root([&] { file_->create<Value>(key, {total}); });
    for (std::size_t begin = 0; begin < total; begin += kBatchItems) {
      std::vector<Value> batch;
      const std::size_t end = std::min(begin + kBatchItems, first + items.size());
      for (std::size_t k = std::max(begin, first); k < end; ++k) {
        batch.push_back(std::invoke(field, items[k - first]));
      }
      batch = join(comm_, batch);
      on_root([&] { file_->write<Value>(key, begin, batch); });
    }
  }

  void add_table(const std::string& key, const Details& details, double ClassPair::* field,
                 double absent) {
    const std::size_t rows = details.sides[0].classes.size();
    const std::size_t columns = details.sides[1].classes.size();
    const std::size_t step = 1 + kBatchItems / columns;
    on_root([&] { file_->create<double>(key, {rows, columns}); });
    const auto start_of = [&](std::size_t row) {
      return std::ranges::lower_bound(details.class_pairs, row, {}, &ClassPair::a);
    };
    for (std::size_t first = 0; first < rows; first += step) {
      const auto pairs = join(comm_, std::vector(start_of(first), start_of(first + step)));
      on_root([&] {
        std::vector<double> cells(std::min(step, rows - first) * columns, absent);
        for (const ClassPair& pair : pairs)
          cells[(pair.a - first) * columns + pair.b] = pair.*field;
        file_->write<double>(key, first, cells);
      });
    }
  }

  Communicator comm_;
  std::optional<Staged> staged_;
  std::optional<hdf5::Writer> file_;
};

}  // namespace

void write_result(const std::string& path, const Result& result, const std::string& json,
                  const Communicator& comm) {
  ResultWriter writer(path, comm);
  if (result.details) {
    const Details& details = *result.details;
    writer.add_side("a", details.sides[0]);
    writer.add_side("b", details.sides[1]);
    if (!details.sides[0].classes.empty()) writer.add_tables(details);
    if (any_rank(comm, !details.plan.empty())) writer.add_plan(details);
  }
  writer.finish(json);
}

}  // namespace otdist::io
