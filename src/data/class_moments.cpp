#include "data/class_moments.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/row_kernels.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// Pieces let all threads share a large class, and stay in cache between their two passes.
std::size_t piece_rows(std::size_t width) { return 64 + (std::size_t{1} << 17) / width; }

/// Writes to `out` the moments of the first `origin.size()` entries of the rows in `range`, and
/// returns their mass. Everything is summed as offsets from the first row.
double summarise(const ClassRows& source, Range range, std::span<const double> origin,
                 std::span<double> out, std::vector<double>& scratch) {
  const std::size_t width = origin.size();
  scratch.assign(2 * width, 0);
  double* const first = scratch.data();
  const std::span<double> gap(first + width, width);
  const auto offset_of = [&](std::size_t row) {
    source.rows.visit(row, [&](const auto* x) { kernels::centre(x, first, 1, width, gap.data()); });
  };
  source.rows.visit(range.begin, [&](const auto* x) { kernels::add_scaled(x, 1, width, first); });

  double mass = 0;
  for (std::size_t row = range.begin; row < range.end; ++row) mass += source.weights[row];
  std::ranges::fill(out, 0);
  for (std::size_t row = range.begin; row < range.end; ++row) {
    offset_of(row);
    kernels::add_scaled(gap.data(), source.weights[row] / mass, width, out.data());
  }
  for (std::size_t row = range.begin; row < range.end; ++row) {
    offset_of(row);
    const double weight = source.weights[row] / mass;
    if (out.size() == 2 * width) {
      for (std::size_t k = 0; k < width; ++k) out[width + k] += weight * square(gap[k] - out[k]);
    } else {
      out[width] += weight * kernels::squared_distance(gap.data(), out.data(), width);
    }
  }
  for (std::size_t k = 0; k < width; ++k) out[k] += first[k] - origin[k];
  return mass;
}

/// The moments of pieces of this rank's classes, weighted by their masses.
ClassRows summarise_pieces(const ClassRows& here, std::span<const double> origin,
                           std::size_t stride) {
  ClassRows summaries;
  std::vector<Range> pieces;
  const std::size_t step = piece_rows(origin.size());
  for (std::size_t label = 0; label < here.groups(); ++label) {
    const Range rows = here.group(label);
    for (std::size_t row = rows.begin; row < rows.end; row += step) {
      pieces.push_back({row, std::min(row + step, rows.end)});
    }
    summaries.starts.push_back(pieces.size());
  }
  Buffer<double> values(pieces.size() * stride);
  summaries.weights.resize(pieces.size());
  std::vector<std::vector<double>> scratch(thread_count());
  parallel_for(pieces.size(), [&](std::size_t piece, std::size_t thread) {
    summaries.weights[piece] =
        summarise(here, pieces[piece], origin, {&values[piece * stride], stride}, scratch[thread]);
  });
  summaries.rows = Rows(std::move(values), stride);
  return summaries;
}

}  // namespace

ClassMoments class_moments(const Communicator& comm, const Sample& sample,
                           const std::vector<double>& origin, Variances variances) {
  const std::vector<int> owners = class_owners(sample.classes, comm.size());
  const std::size_t width = origin.size();
  const std::size_t stride = width + (variances == Variances::total ? 1 : width);
  const ClassRows pieces =
      send_groups(comm, summarise_pieces(rows_by_class(sample), origin, stride), owners);

  ClassMoments moments{.owners = owners, .origin = origin, .stride = stride};
  for (std::uint32_t label = 0; label < owners.size(); ++label) {
    if (owners[label] == comm.rank()) moments.labels.push_back(label);
  }
  moments.values.resize(moments.labels.size() * stride);
  const std::vector<double> zero(width);
  std::vector<std::vector<double>> scratch(thread_count());
  parallel_for(moments.labels.size(), [&](std::size_t index, std::size_t thread) {
    // The variance between the pieces' means, plus that within the pieces.
    const Range range = pieces.group(moments.labels[index]);
    double* const out = &moments.values[index * stride];
    const double mass = summarise(pieces, range, zero, {out, stride}, scratch[thread]);
    for (std::size_t piece = range.begin; piece < range.end; ++piece) {
      pieces.rows.visit(piece, [&](const auto* x) {
        kernels::add_scaled(x + width, pieces.weights[piece] / mass, stride - width, out + width);
      });
    }
  });
  return moments;
}

ClassStore store_means_and_deviations(const Communicator& comm, ClassMoments moments) {
  parallel_for(moments.labels.size(), [&](std::size_t index, std::size_t) {
    for (double& value : moments.variances(index)) value = std::sqrt(value);
  });
  return store_one_row_each(comm, moments.owners, Rows(std::move(moments.values), moments.stride));
}

}  // namespace otdist
