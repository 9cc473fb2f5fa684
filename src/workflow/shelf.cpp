#include "workflow/shelf.hpp"

#include "data/fingerprint.hpp"
#include "data/validate.hpp"
#include "parallel/checkpoint.hpp"
#include "parallel/collectives.hpp"
#include "workflow/memory_check.hpp"

namespace otdist {
namespace {

/// With the whole's width and types even on a rank without rows.
Dataset typed(Dataset dataset, const Extent& extent) {
  if (dataset.features.rows > 0) return dataset;
  dataset.features = extent.doubles ? Features::view<double>(nullptr, 0, extent.width)
                                    : Features::view<float>(nullptr, 0, extent.width);
  dataset.labels = extent.no_labels;
  return dataset;
}

/// Collective. All ranks' rows of a `typed` dataset.
Dataset joined(const Communicator& comm, const Dataset& mine) {
  Dataset all{.weights = all_join(comm, mine.weights), .origin = mine.origin};
  const std::vector<std::size_t> rows = all_gather(comm, mine.features.rows);
  const std::size_t width = mine.features.width;
  std::visit(
      [&]<class T>(const T* own) {
        std::vector<T> values(total_of(rows) * width);
        raw::all_gather(comm, own, values.data(), rows, width * sizeof(T));
        all.features = Features::own(std::move(values), width);
      },
      mine.features.values);
  std::visit(
      [&]<class List>(const List& own) {
        if constexpr (!std::is_empty_v<List>) all.labels = all_join(comm, own);
      },
      mine.labels);
  return all;
}

}  // namespace

void Shelf::add(const Input& input, const ReadOptions& read, const std::string& fallback_name) {
  const Run::Phase phase(run_, "read");
  if (!std::holds_alternative<Dataset>(input)) {
    const auto* path = std::get_if<std::string>(&input);
    const Source source =
        path != nullptr ? Source(*path, read, run_.context()) : std::get<Source>(input);
    items_.push_back({.name = source.origin().source, .shape = source.shape(), .stored = source});
    return;
  }
  auto dataset = std::make_shared<Dataset>(std::get<Dataset>(input));
  std::string& name = dataset->origin.source;
  if (name.empty()) name = fallback_name;
  const Extent extent = check_extent(run_.comm(), *dataset, name);
  const Shape shape{static_cast<std::int64_t>(extent.total_rows),
                    static_cast<std::int64_t>(extent.width), extent.doubles ? 8 : 4};
  items_.push_back({.name = name, .shape = shape, .kept = dataset});
}

double Shelf::bytes() const {
  double total = 0;
  for (const Item& item : items_) total += own_rows_memory(item.shape, 1);
  return total;
}

void Shelf::stock(const Crew& crew) {
  const Run::Phase phase(run_, "read");
  double room = crew.room_for_datasets();
  for (std::size_t index = 0; index < items_.size(); ++index) {
    run_.stop_if_requested();
    run_.report(static_cast<double>(index) / static_cast<double>(items_.size()));
    Item& item = items_[index];
    const double bytes = own_rows_memory(item.shape, 1);
    if (bytes > room) {
      if (run_.checkpoint().active()) std::ignore = get(index, run_.context());
      continue;
    }
    room -= bytes;
    item.kept = get(index, run_.context());
    if (crew.across().size() == 1) continue;
    const Extent extent = check_extent(run_.comm(), *item.kept, item.name);
    item.kept = std::make_shared<Dataset>(joined(crew.across(), typed(*item.kept, extent)));
  }
}

std::shared_ptr<const Dataset> Shelf::get(std::size_t index, const Context& context) const {
  const Item& item = items_[index];
  auto dataset =
      item.kept ? item.kept : std::make_shared<const Dataset>(item.stored->read(context));
  if (context.checkpoint) {
    context.checkpoint->confirm("dataset " + std::to_string(index + 1),
                                fingerprint(context.comm, *dataset));
  }
  return dataset;
}

}  // namespace otdist
