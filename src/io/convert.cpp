#include <algorithm>
#include <iterator>

#include "data/class_index.hpp"
#include "data/validate.hpp"
#include "io/dataset_output.hpp"
#include "io/labels.hpp"
#include "io/reader.hpp"
#include "otdist/io.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"

// The two commands that stream through a whole dataset.
namespace otdist {
namespace {

using io::LabelForm;

Place place_of(const Source& source, Range rows) {
  return {source.origin(), static_cast<std::int64_t>(rows.begin)};
}

Dataset read_checked(io::Reader& reader, const Source& source, Range rows) {
  Dataset batch = reader.read(rows);
  check_features(batch.features, place_of(source, rows));
  check_weights(batch.weights, place_of(source, rows));
  return batch;
}

void append(Labels& all, Labels more) {
  std::visit(
      [&]<class List>(List& list) {
        if constexpr (!std::is_empty_v<List>)
          std::ranges::move(std::get<List>(more), std::back_inserter(list));
      },
      all);
}

/// Collective. The form in which the labels are written, which takes a pass over untyped ones.
LabelForm final_form(const Source& source, const Context& context) {
  if (source.layout().label_form != LabelForm::untyped) return source.layout().label_form;
  LabelForm form = LabelForm::integers;
  agree_on_failure(context.comm, [&] {
    io::Reader reader(source.layout());
    io::in_batches(source.layout().own_rows(context.comm), source.shape(), "reading", context,
                   [&](Range rows) {
                     if (form == LabelForm::text) return;
                     form = std::max(
                         form,
                         io::narrowest_form(reader.read(rows, io::Reader::Parts::labels).labels));
                   });
  });
  return io::widest_form(context.comm, form);
}

}  // namespace

Inventory inspect(const Source& source, const Context& context) {
  const Communicator& comm = context.comm;
  const Range mine = source.layout().own_rows(comm);
  io::Reader reader(source.layout());
  Labels labels = io::make_labels(source.layout().label_form, 0);
  agree_on_failure(comm, [&] {
    io::in_batches(mine, source.shape(), "reading", context,
                   [&](Range rows) { append(labels, read_checked(reader, source, rows).labels); });
  });
  reader.settle_labels(comm, labels);
  agree_on_failure(comm, [&] { check_labels(labels, place_of(source, mine)); });
  Inventory inventory{.stored_type = source.layout().stored_type};
  if (labels.index() == 0 || any_rank(comm, first_fractional(labels).has_value())) return inventory;
  const Classes classes = index_classes(comm, labels).classes;
  inventory.class_names = classes.names;
  inventory.class_sizes.assign(classes.sizes.begin(), classes.sizes.end());
  return inventory;
}

std::int64_t convert(const Source& source, const std::string& out, std::int64_t shards,
                     const Context& context) {
  // Labels that would be written must be sound, however little the reader needed them.
  Source::Layout layout = source.layout();
  layout.labels_optional = false;
  agree_on_failure(context.comm, [&] {
    if (context.comm.rank() == 0) io::refuse_overwriting(out, layout.files());
  });
  io::DatasetOutput output(out, shards, source.shape(), context);
  const LabelForm form = final_form(source, context);
  io::Reader reader(layout);
  return output.write(source.origin(), [&](Range rows) {
    Dataset batch = read_checked(reader, source, rows);
    if (layout.label_form == LabelForm::untyped) io::narrow(batch.labels, form);
    check_labels(batch.labels, place_of(source, rows));
    return batch;
  });
}

}  // namespace otdist
