#pragma once

#include <string>
#include <vector>

#include "io/layout.hpp"
#include "otdist/dataset.hpp"

namespace otdist::io {

Labels make_labels(LabelForm form, std::size_t rows);

/// The narrowest of `integers`, `reals` and `text` that holds all of `untyped` exactly. The form
/// of several lists together is the largest of theirs.
LabelForm narrowest_form(const Labels& untyped);
/// Collective.
LabelForm widest_form(const Communicator& comm, LabelForm mine);
/// Converts labels that were read as `untyped`. A word for a missing number becomes NaN.
void narrow(Labels& labels, LabelForm form);

/// Reads the position of the one in each of `rows`.
void read_one_hot(File& file, const Array& array, Range rows, Destination out);

/// Refuses text labels that are missing or not UTF-8. `labels` are those of `rows`.
void check_text_labels(File& file, const Array& array, Range rows, const std::string* labels);

}  // namespace otdist::io
