#include "io/reader.hpp"
#include "io/survey.hpp"
#include "otdist/io.hpp"
#include "parallel/agreement.hpp"

namespace otdist {

Source::Source(const std::string& source, const ReadOptions& options, const Context& context)
    : layout_(std::make_shared<const Layout>(io::survey(source, options, context.comm))) {}

Shape Source::shape() const { return layout_->shape; }

const Origin& Source::origin() const { return layout_->origin; }

Dataset Source::read(const Context& context) const {
  const Communicator& comm = context.comm;
  io::Reader reader(*layout_);
  Dataset dataset;
  agree_on_failure(comm, [&] { dataset = reader.read(layout_->own_rows(comm)); });
  dataset.origin = origin();
  reader.settle_labels(comm, dataset.labels);
  if (dataset.labels.index() == 0) dataset.origin.labels_key.clear();
  return dataset;
}

}  // namespace otdist
