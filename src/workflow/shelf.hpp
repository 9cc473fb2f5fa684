#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "otdist/workflows.hpp"
#include "workflow/crew.hpp"

namespace otdist {

/// A workflow's datasets. Those that fit are read once, and the others whenever they are used.
class Shelf {
 public:
  explicit Shelf(Run& run) : run_(run) {}

  /// Collective. Reads no rows. `fallback_name` is for a dataset in memory that has none.
  void add(const Input& input, const ReadOptions& read, const std::string& fallback_name);

  [[nodiscard]] const std::string& name(std::size_t index) const { return items_[index].name; }
  [[nodiscard]] Shape shape(std::size_t index) const { return items_[index].shape; }
  /// Of all of them, on all ranks.
  [[nodiscard]] double bytes() const;

  /// Collective. Brings as many as fit, from the first on, to each of the crew's teams.
  void stock(const Crew& crew);

  /// Collective over the context's communicator: a team's, or before `stock`, the whole one.
  /// A context's checkpoint must be of the same dataset.
  [[nodiscard]] std::shared_ptr<const Dataset> get(std::size_t index, const Context& context) const;

 private:
  struct Item {
    std::string name;
    Shape shape;
    std::optional<Source> stored;
    std::shared_ptr<const Dataset> kept;
  };

  Run& run_;
  std::vector<Item> items_;
};

}  // namespace otdist
