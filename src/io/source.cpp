#include "io/labels.hpp"
#include "io/layout.hpp"
#include "io/reader.hpp"
#include "otdist/io.hpp"
#include "parallel/agreement.hpp"
#include "parallel/collectives.hpp"

namespace otdist {

Source::Source(const std::string& source, const ReadOptions& options, const Context& context)
    : layout_(std::make_shared<const Layout>(io::survey(source, options, context.comm))) {}

Shape Source::shape() const { return layout_->shape; }

const Origin& Source::origin() const { return layout_->origin; }

Dataset Source::read(const Context& context) const {
  const Communicator& comm = context.comm;
  const Range rows =
      even_share(static_cast<std::size_t>(shape().rows), static_cast<std::size_t>(comm.rank()),
                 static_cast<std::size_t>(comm.size()));
  io::Reader reader(*layout_);
  Dataset dataset;
  agree_on_failure(comm, [&] { dataset = reader.read(rows); });
  dataset.origin = origin();
  if (any_rank(comm, reader.labels_failed())) {
    dataset.labels = {};
    dataset.origin.labels_key.clear();
  } else if (layout_->label_form == io::LabelForm::untyped) {
    const auto mine = io::narrowest_form(std::get<std::vector<std::string>>(dataset.labels));
    io::narrow(dataset.labels,
               static_cast<io::LabelForm>(all_max(comm, static_cast<std::int64_t>(mine))));
  }
  return dataset;
}

}  // namespace otdist
