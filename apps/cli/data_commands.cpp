#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "catalog/declarations.hpp"
#include "catalog/file_checks.hpp"
#include "catalog/report.hpp"
#include "cli/command.hpp"
#include "otdist/io.hpp"

namespace otdist::cli {
namespace {

using catalog::Binder;
using catalog::Json;

constexpr std::size_t kClassesShown = 30;
constexpr Command::Operand kDataset{"D", kDatasetHelp};
constexpr Command::Operand kOutput{"OUT", "A folder for the shards, or one file that ends in .h5"};

/// The options of all three.
struct Fields {
  ReadOptions read;
  SyntheticData data;
  std::optional<std::int64_t> shards;
};

void declare_info(Binder& bind, Fields& fields) { catalog::declare_reading(bind, fields.read); }

void declare_convert(Binder& bind, Fields& fields) {
  declare_info(bind, fields);
  catalog::declare_shards(bind, fields.shards);
}

void declare_generate(Binder& bind, Fields& fields) {
  bind.value({"rows", "N", "Rows in all"}, fields.data.rows);
  bind.value({"width", "N", "Features in a row"}, fields.data.width);
  bind.value({"classes", "N", "Classes"}, fields.data.classes);
  bind.value({"separation", "X", "How far the classes' centres lie from 0, in deviations"},
             fields.data.separation);
  bind.value({"dominant-share", "X", "A share of the rows for class 0; all classes split the rest"},
             fields.data.dominant_share);
  bind.value({"copies", "N", "How often each row is repeated"}, fields.data.copies);
  bind.flag({"sorted", "", "Order the rows by class"}, fields.data.sorted);
  bind.value({"seed", "S", "The same seed gives the same data"}, fields.data.seed);
  catalog::declare_shards(bind, fields.shards);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json describe(const Source& source) {
  const Origin& origin = source.origin();
  return {{"source", origin.source},
          {"keys",
           {{"features", origin.features_key},
            {"labels", text_or_null(origin.labels_key)},
            {"weights", text_or_null(origin.weights_key)}}},
          {"rows", source.shape().rows},
          {"width", source.shape().width},
          {"row_shape", origin.row_shape},
          {"columns", origin.column_names},
          {"model", text_or_null(origin.model)},
          {"shards", origin.shards.size()}};
}

std::vector<std::string> lines_about(const Source& source) {
  const Origin& origin = source.origin();
  std::vector<std::string> lines{origin.source};
  const auto add = [&](std::string_view name, const std::string& text) {
    lines.push_back(fmt::format("  {:<10}{}", name, text.empty() ? "none" : text));
  };
  add("features", origin.features_key);
  add("labels", origin.labels_key);
  add("weights", origin.weights_key);
  if (!origin.model.empty()) add("model", origin.model);
  add("shards", std::to_string(origin.shards.size()));
  add("rows", std::to_string(source.shape().rows));
  const std::string axes = fmt::format(" ({})", fmt::join(origin.row_shape, " x "));
  add("width", std::to_string(source.shape().width) + (origin.row_shape.size() > 1 ? axes : ""));
  return lines;
}

Report run_info(const Fields& fields, const Arguments& arguments, const Context& context) {
  const Source source(arguments.operands[0], fields.read, context);
  catalog::check_ignored_columns(fields.read, source);
  const Inventory inventory = inspect(source, context);
  const std::vector<std::string>& names = inventory.class_names;
  Json json = describe(source);
  json["type"] = inventory.stored_type;
  json["classes"] = names.size();
  json["class_names"] = names;
  json["class_counts"] = inventory.class_sizes;
  std::vector<std::string> lines = lines_about(source);
  lines.push_back("  type      " + inventory.stored_type);
  if (!source.origin().labels_key.empty()) {
    lines.push_back("  classes   " + (names.empty() ? "none: the labels are continuous"
                                                    : std::to_string(names.size())));
  }
  for (std::size_t k = 0; k < std::min(names.size(), kClassesShown); ++k) {
    lines.push_back(fmt::format("  {:>12}  {}", inventory.class_sizes[k], names[k]));
  }
  if (names.size() > kClassesShown) lines.emplace_back("  --json lists the rest");
  return {.json = catalog::json_text(json), .lines = lines};
}

std::string written(std::int64_t rows, const std::string& out, std::int64_t files) {
  return fmt::format("wrote {} rows to {}, in {} file{}", rows, out, files, files == 1 ? "" : "s");
}

Report run_convert(const Fields& fields, const Arguments& arguments, const Context& context) {
  const Source source(arguments.operands[0], fields.read, context);
  catalog::check_ignored_columns(fields.read, source);
  const std::string& out = arguments.operands[1];
  const std::int64_t files = convert(source, out, fields.shards.value_or(0), context);
  std::vector<std::string> lines = lines_about(source);
  lines.push_back(written(source.shape().rows, out, files));
  return {
      .json = catalog::json_text({{"out", out}, {"shards", files}, {"dataset", describe(source)}}),
      .lines = lines};
}

Report run_generate(const Fields& fields, const Arguments& arguments, const Context& context) {
  const SyntheticData& data = fields.data;
  const std::string& out = arguments.operands[0];
  const std::int64_t files = generate(data, out, fields.shards.value_or(0), context);
  const Json json{{"out", out},          {"shards", files},         {"rows", data.rows},
                  {"width", data.width}, {"classes", data.classes}, {"seed", data.seed}};
  return {.json = catalog::json_text(json), .lines = {written(data.rows, out, files)}};
}

Command completed(Command command, void (*declare)(Binder&, Fields&),
                  Report (*run)(const Fields&, const Arguments&, const Context&)) {
  command.group = "Datasets";
  command.options = [=] {
    Binder bind;
    Fields fields;
    declare(bind, fields);
    return bind.options();
  };
  command.run = [=, name = command.name](const Arguments& arguments, const Context& context) {
    Binder bind(arguments.settings);
    Fields fields;
    declare(bind, fields);
    bind.refuse_unused(name);
    return run(fields, arguments, context);
  };
  return command;
}

}  // namespace

std::vector<Command> data_commands() {
  return {
      completed(
          {.name = "info",
           .summary = "Check a dataset, and show what would be read from it",
           .operands = {kDataset},
           .examples = {"otdist info shards/", "otdist info cells.h5ad --labels obs/cell_type"}},
          declare_info, run_info),
      completed({.name = "convert",
                 .summary = "Write any dataset as HDF5 shards",
                 .operands = {kDataset, kOutput},
                 .examples = {"otdist convert table.csv table.h5",
                              "otdist convert x.npy shards --labels y.npy --shards 8"}},
                declare_convert, run_convert),
      completed(
          {.name = "generate",
           .summary = "Write synthetic classes as HDF5 shards",
           .operands = {kOutput},
           .examples = {"mpirun -np 8 otdist generate big --rows 1000000 --width 512 --shards 8"}},
          declare_generate, run_generate)};
}

}  // namespace otdist::cli
