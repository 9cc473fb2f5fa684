#pragma once

#include "io/file.hpp"

// What an array's name and first values say about the role that it can play.
namespace otdist::io {

/// Such values are names of rows, not of classes.
bool nearly_all_differ(File& file, const Array& array);
/// Text such as "12%", "$3" or "1 250": dropping it, or taking it for labels, would lose a feature.
bool looks_like_amounts(File& file, const Array& column);
/// True and False, in any case.
bool holds_truths(File& file, const Array& column);

/// What FID tools save of a dataset. Its covariance would pass for rows.
void refuse_statistics(const File& file, const Array& features);
/// A column that goes 1, 2, 3 is an index, and would outweigh the features.
void refuse_row_counters(File& file, const Arrays& columns);
/// A spreadsheet's last row would otherwise pass for a class of its own.
void refuse_totals(File& file, const Array& column);
/// For a column among the features. It names the first cell that is no number.
[[noreturn]] void refuse_text(File& file, const Array& column);

}  // namespace otdist::io
