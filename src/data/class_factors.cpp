#include "data/class_factors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "data/class_compression.hpp"
#include "data/row_kernels.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// How many ranks' factors of one class are merged at a time.
constexpr int kMergeRadix = 4;

/// Centred rows, by label. Empty for most labels.
using Blocks = std::vector<Buffer<double>>;

const double* doubles_at(const Rows& rows, std::size_t row) {
  return rows.visit(row, [](const void* x) { return static_cast<const double*>(x); });
}

ClassRows join_blocks(Blocks blocks, std::size_t width) {
  ClassRows joined;
  for (const Buffer<double>& block : blocks) {
    joined.starts.push_back(joined.starts.back() + block.size() / width);
  }
  Buffer<double> values(joined.starts.back() * width);
  parallel_for(blocks.size(), [&](std::size_t label, std::size_t) {
    std::ranges::copy(std::exchange(blocks[label], {}),
                      values.data() + joined.starts[label] * width);
  });
  joined.weights.assign(joined.starts.back(), 1);
  joined.rows = Rows(std::move(values), width);
  return joined;
}

/// Turns classes with more rows than features into factors, and adds up the slack that costs.
struct Compressor {
  const Run& run;
  double relative_slack;
  std::vector<double>& slacks;

  /// Collective. Fills the blocks of those of `labels` that have rows here.
  void compress(const ClassRows& here, std::vector<std::uint32_t> labels,
                FunctionRef<const double*(std::uint32_t)> centre_of, Blocks& blocks) const {
    const auto size_of = [&](std::uint32_t label) { return here.group(label).size(); };
    std::erase_if(labels, [&](std::uint32_t label) { return size_of(label) == 0; });
    std::ranges::sort(labels, std::greater(), size_of);
    std::size_t total = 0;
    for (const std::uint32_t label : labels) total += size_of(label);

    // A class that would keep the other threads waiting gets them all, before the rest.
    const auto rest = std::ranges::find_if(
        labels, [&](std::uint32_t label) { return size_of(label) * thread_count() <= total; });
    const auto one = [&](std::uint32_t label) {
      blocks[label] = block_of(here, label, centre_of(label));
    };
    run.share_tasks(1, [&](std::size_t, std::size_t) { std::for_each(labels.begin(), rest, one); });
    const std::span<const std::uint32_t> others(rest, labels.end());
    run.share_tasks(others.size(), [&](std::size_t task, std::size_t) { one(others[task]); });
  }

  Buffer<double> block_of(const ClassRows& here, std::uint32_t label, const double* centre) const {
    const Range range = here.group(label);
    const std::size_t width = here.rows.width();
    if (range.size() > width) {
      CompressedRows factor = compress_rows(here, range, centre, relative_slack);
      slacks[label] += factor.slack;
      return std::move(factor.values);
    }
    Buffer<double> block(range.size() * width);
    for (std::size_t k = 0; k < range.size(); ++k) {
      const std::size_t row = range.begin + k;
      here.rows.centred(row, centre, std::sqrt(here.weights[row]), &block[k * width]);
    }
    return block;
  }

  /// Collective. Stacks the ranks' blocks of `labels` up a tree whose root is each one's owner.
  [[nodiscard]] Blocks merge(Blocks blocks, const std::vector<std::uint32_t>& labels,
                             std::span<const int> owners, std::span<const double> zeros) const {
    const int ranks = run.comm().size();
    for (int span = 1; span < ranks; span *= kMergeRadix) {
      std::vector<int> parents(owners.size(), -1);
      for (const std::uint32_t label : labels) {
        const int place = (run.comm().rank() - owners[label] + ranks) % ranks;
        parents[label] = (owners[label] + place - place % (span * kMergeRadix)) % ranks;
      }
      const ClassRows stacked = send_groups(
          run.comm(), join_blocks(std::exchange(blocks, Blocks(owners.size())), zeros.size()),
          parents);
      compress(stacked, labels, [&](std::uint32_t) { return zeros.data(); }, blocks);
    }
    return blocks;
  }
};

/// The classes, by where their factors are made.
struct Kinds {
  std::vector<std::uint32_t> plain;     ///< No more rows than features.
  std::vector<std::uint32_t> gathered;  ///< Compressed by the owner.
  std::vector<std::uint32_t> spread;    ///< More than a rank's share: compressed where they lie.

  Kinds(const Sample& sample, int ranks) {
    const std::size_t share = sample.total_rows / static_cast<std::size_t>(ranks);
    for (std::uint32_t label = 0; label < sample.classes.count(); ++label) {
      const std::size_t size = sample.classes.sizes[label];
      if (size <= sample.rows.width()) {
        plain.push_back(label);
      } else {
        (size <= share ? gathered : spread).push_back(label);
      }
    }
  }
};

ClassRows send_to_owners(const Communicator& comm, const ClassRows& here,
                         std::span<const std::uint32_t> labels, std::span<const int> owners) {
  std::vector<int> destinations(owners.size(), -1);
  for (const std::uint32_t label : labels) destinations[label] = owners[label];
  return send_groups(comm, here, destinations);
}

/// Each owned class's mean, then the point to centre its rows on. Centred on the mean, n rows have
/// rank n − 1. For a plain class the point is moved towards the first row, which is the reflection
/// that zeroes that row: the others then form a factor with no zero singular value to resolve.
Rows heads_of(const ClassMoments& moments, const ClassRows& plain) {
  const std::vector<double>& origin = moments.origin;
  const std::size_t width = origin.size();
  Buffer<double> heads(moments.labels.size() * 2 * width);
  parallel_for(moments.labels.size(), [&](std::size_t index, std::size_t) {
    double* const mean = &heads[index * 2 * width];
    double* const centre = mean + width;
    std::ranges::copy(moments.mean(index), mean);
    const Range rows = plain.group(moments.labels[index]);
    if (rows.size() == 0) {
      std::ranges::copy(moments.mean(index), centre);
    } else {
      const double root = std::sqrt(plain.weights[rows.begin]);
      plain.rows.centred(rows.begin, origin.data(), 1, centre);
      kernels::centre(centre, mean, root / (1 + root), width, centre);
      kernels::add_scaled(mean, 1, width, centre);
    }
    kernels::add_scaled(origin.data(), 1, width, centre);
  });
  return {std::move(heads), 2 * width};
}

}  // namespace

template <class Real>
void Factor::write(Real* out, std::size_t stride) const {
  for (std::size_t row = first; row < first + rank; ++row, out += stride) {
    source->rows.centred(row, centre, scale * std::sqrt(source->weights[row]), out);
    std::fill(out + width, out + stride, Real{0});
  }
}

template void Factor::write(float*, std::size_t) const;
template void Factor::write(double*, std::size_t) const;

ClassFactors::ClassFactors(const Sample& sample, const ClassMoments& moments, double relative_slack,
                           const Run& run)
    : zeros_(sample.rows.width()), norms_(sample.classes.count()), slacks_(count()) {
  const std::vector<int>& owners = moments.owners;
  const Communicator& comm = run.comm();
  const Kinds kinds(sample, comm.size());
  const ClassRows here = rows_by_class(sample);
  plain_ = ClassStore(comm, owners, send_to_owners(comm, here, kinds.plain, owners));
  heads_ = store_one_row_each(comm, owners, heads_of(moments, plain_.held()));
  const auto own_centre = [&](std::uint32_t label) {
    return doubles_at(heads_.held().rows, heads_.held().starts[label]) + width();
  };

  const Compressor compressor{run, relative_slack, slacks_};
  const ClassRows spread_heads = heads_.fetch(kinds.spread);
  const auto spread_centre = [&](std::uint32_t label) {
    const auto index = std::ranges::lower_bound(kinds.spread, label) - kinds.spread.begin();
    return doubles_at(spread_heads.rows, static_cast<std::size_t>(index)) + width();
  };
  Blocks blocks(count());
  compressor.compress(here, kinds.spread, spread_centre, blocks);
  blocks = compressor.merge(std::move(blocks), kinds.spread, owners, zeros_);
  compressor.compress(send_to_owners(comm, here, kinds.gathered, owners), kinds.gathered,
                      own_centre, blocks);
  compressed_ = ClassStore(comm, owners, join_blocks(std::move(blocks), width()));

  for (std::size_t index = 0; index < moments.labels.size(); ++index) {
    const std::uint32_t label = moments.labels[index];
    const auto length = [&](const double* x) {
      return std::sqrt(kernels::squared_distance(x, zeros_.data(), width()));
    };
    norms_[label] = std::sqrt(moments.total_variance(index));
    // The rounding of the mean and of the norm, and of the centre where rows are centred on it.
    const double sums = 4 + std::sqrt(static_cast<double>(sample.classes.sizes[label])) / 4;
    slacks_[label] +=
        kRoundoff<double> * (4 * length(moments.mean(index).data()) + sums * norms_[label] +
                             (norms_[label] > 0 ? 2 * length(own_centre(label)) : 0));
  }
  all_reduce(comm, norms_);
  all_reduce(comm, slacks_);
}

std::size_t ClassFactors::rank_of(std::size_t label) const {
  if (norms_[label] == 0) return 0;
  return plain_.rows_of(label) > 0 ? plain_.rows_of(label) - 1 : compressed_.rows_of(label);
}

std::size_t ClassFactors::bytes_of(std::size_t label) const {
  return heads_.bytes_of(label) + plain_.bytes_of(label) + compressed_.bytes_of(label);
}

ClassFactors::Fetched::Fetched(const ClassFactors& all, std::span<const std::uint32_t> labels)
    : heads_(all.heads_.fetch(labels)),
      plain_(all.plain_.fetch(labels)),
      compressed_(all.compressed_.fetch(labels)) {
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const double norm = all.norms_[labels[index]];
    const bool is_plain = plain_.group(index).size() > 0;
    const double* const mean = doubles_at(heads_.rows, index);
    factors_.push_back({.mean = mean,
                        .width = all.width(),
                        .rank = all.rank_of(labels[index]),
                        .norm = norm * std::sqrt(all.inflation_),
                        .slack = all.slacks_[labels[index]] * std::sqrt(all.inflation_),
                        .source = is_plain ? &plain_ : &compressed_,
                        .first = is_plain ? plain_.starts[index] + 1 : compressed_.starts[index],
                        .centre = is_plain ? mean + all.width() : all.zeros_.data(),
                        .scale = norm > 0 ? 1 / norm : 0});
  }
}

}  // namespace otdist
