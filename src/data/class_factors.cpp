#include "data/class_factors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "data/class_compression.hpp"
#include "data/class_moments.hpp"
#include "data/factor_cache.hpp"
#include "data/row_kernels.hpp"
#include "parallel/collectives.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

/// How many ranks' factors of one class are merged at a time.
constexpr int kMergeRadix = 4;

using LabelList = std::vector<std::uint32_t>;
/// Writes a class's centre to a vector of zeros.
using CentreOf = FunctionRef<void(std::uint32_t, double*)>;

const double* doubles_at(const Rows& rows, std::size_t row) {
  return rows.visit(row, [](const void* x) { return static_cast<const double*>(x); });
}

/// Room for some classes' factors, whose ranks are not known yet.
class Blocks {
 public:
  Blocks(std::size_t classes, std::size_t width, FunctionRef<std::size_t(std::size_t)> most_rows)
      : width_(width), used_(classes) {
    std::size_t rows = 0;
    for (std::size_t label = 0; label < classes; ++label) {
      used_[label] = {rows, rows};
      rows += std::min(most_rows(label), width);
    }
    values_.resize(rows * width);
  }

  /// Fills a class's block from its rows in `here`, and returns the slack that this adds.
  double fill(std::uint32_t label, const ClassRows& here, const double* centre,
              double relative_slack) {
    const Range range = here.group(label);
    double* const out = &values_[used_[label].begin * width_];
    Compressed factor{.rank = range.size()};
    if (range.size() > width_) {
      factor = compress_rows(here, range, centre, relative_slack, out);
    } else {
      for (std::size_t row = range.begin; row < range.end; ++row) {
        here.rows.centred(row, centre, std::sqrt(here.weights[row]),
                          out + (row - range.begin) * width_);
      }
    }
    used_[label].end += factor.rank;
    return factor.slack;
  }

  ClassRows take() {
    ClassRows factors;
    std::vector<std::size_t> rows;
    for (const Range range : used_) {
      for (std::size_t row = range.begin; row < range.end; ++row) rows.push_back(row);
      factors.starts.push_back(rows.size());
    }
    factors.weights.assign(rows.size(), 1);
    factors.rows = Rows(std::move(values_), width_).select(rows);
    return factors;
  }

 private:
  std::size_t width_;
  std::vector<Range> used_;
  Buffer<double> values_;
};

/// Turns classes with more rows than features into factors, and adds up the slack that costs.
struct Compressor {
  const Run& run;
  double relative_slack;
  std::vector<double>& slacks;

  /// Collective. Fills the blocks of those of `labels` that have rows here.
  void compress(const ClassRows& here, LabelList labels, CentreOf centre_of, Blocks& blocks) const {
    const auto size_of = [&](std::uint32_t label) { return here.group(label).size(); };
    std::erase_if(labels, [&](std::uint32_t label) { return size_of(label) == 0; });
    std::ranges::sort(labels, std::greater(), size_of);
    std::size_t total = 0;
    for (const std::uint32_t label : labels) total += size_of(label);

    const auto fill = [&](std::uint32_t label) {
      std::vector<double> centre(here.rows.width());
      centre_of(label, centre.data());
      slacks[label] += blocks.fill(label, here, centre.data(), relative_slack);
    };
    // A class that would keep the other threads waiting gets them all, before the rest.
    const auto rest = std::ranges::find_if(
        labels, [&](std::uint32_t label) { return size_of(label) * thread_count() <= total; });
    run.share_tasks(1,
                    [&](std::size_t, std::size_t) { std::for_each(labels.begin(), rest, fill); });
    const std::span<const std::uint32_t> others(rest, labels.end());
    run.share_tasks(others.size(), [&](std::size_t task, std::size_t) { fill(others[task]); });
  }

  /// Collective. Compresses the rows of `labels` where they lie, and again at each level of a tree
  /// whose root is the class's owner.
  void compress_across_ranks(const ClassRows& own, const LabelList& labels,
                             std::span<const int> owners, CentreOf centre_of, Blocks& owned) const {
    const auto centred_already = [](std::uint32_t, double*) {};
    const int ranks = run.comm().size();
    ClassRows merged;
    for (int span = 1; span < ranks; span *= kMergeRadix) {
      const ClassRows& here = span == 1 ? own : merged;
      std::vector<int> parents(owners.size(), -1);
      for (const std::uint32_t label : labels) {
        const int place = (run.comm().rank() - owners[label] + ranks) % ranks;
        parents[label] = (owners[label] + place - place % (span * kMergeRadix)) % ranks;
      }
      Blocks blocks(owners.size(), here.rows.width(), [&](std::size_t label) {
        return parents[label] < 0 ? 0 : here.group(label).size();
      });
      compress(here, labels, centre_of, blocks);
      merged = send_groups(run.comm(), blocks.take(), parents);
      centre_of = centred_already;
    }
    compress(ranks == 1 ? own : merged, labels, centre_of, owned);
  }
};

/// The classes, by where their factors are made.
struct Kinds {
  std::vector<std::uint32_t> plain;     ///< No more rows than features.
  std::vector<std::uint32_t> gathered;  ///< Compressed by the owner.
  std::vector<std::uint32_t> spread;    ///< More than a rank's share: compressed where they lie.

  Kinds(const std::vector<std::size_t>& sizes, std::size_t width, int ranks) {
    // A single rank has nothing to gather.
    const std::size_t share = ranks == 1 ? 0 : total_of(sizes) / static_cast<std::size_t>(ranks);
    for (std::uint32_t label = 0; label < sizes.size(); ++label) {
      const std::size_t size = sizes[label];
      if (size <= width) {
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

/// The moments of all rows as one class, which the sample knows already.
ClassMoments moments_of_all(const Communicator& comm, const Sample& sample,
                            const std::vector<double>& origin) {
  ClassMoments moments{.owners = {0}, .origin = origin, .stride = origin.size() + 1};
  if (comm.rank() > 0) return moments;
  moments.labels = {0};
  moments.values.assign(moments.stride, sample.variance);
  std::ranges::transform(sample.mean, origin, moments.values.begin(), std::minus());
  return moments;
}

/// How far rounding moves a class's mean, its norm, and the centre of its rows.
double rounding_slack(std::span<const double> mean, std::span<const double> origin, double norm,
                      std::size_t rows) {
  const auto length = [](std::span<const double> x) {
    return std::sqrt(std::transform_reduce(x.begin(), x.end(), x.begin(), 0.0));
  };
  const double sums = 4 + std::sqrt(static_cast<double>(rows)) / 4;
  return kRoundoff<double> * (6 * length(mean) + sums * norm + (norm > 0 ? 2 * length(origin) : 0));
}

}  // namespace

template <class Real>
void Factor::write(Real* out, std::size_t stride, std::vector<double>& scratch) const {
  scratch.assign(width, 0);
  double* const centre = scratch.data();
  if (origin != nullptr) {
    // Centred on their mean, n rows have rank n − 1. Moving the centre towards the first row is the
    // reflection that zeroes that row, and leaves no zero singular value to resolve.
    const double root = std::sqrt(source->weights[rows.begin]);
    source->rows.centred(rows.begin, origin, root / (1 + root), centre);
    kernels::add_scaled(mean, 1 / (1 + root), width, centre);
    kernels::add_scaled(origin, 1, width, centre);
  }
  for (std::size_t row = rows.end - rank; row < rows.end; ++row, out += stride) {
    source->rows.centred(row, centre, scale * std::sqrt(source->weights[row]), out);
    std::fill(out + width, out + stride, Real{0});
  }
}

template void Factor::write(float*, std::size_t, std::vector<double>&) const;
template void Factor::write(double*, std::size_t, std::vector<double>&) const;

ClassFactors::ClassFactors(const Sample& sample, const std::vector<double>& origin,
                           double relative_slack, const Run& run)
    : origin_(origin), norms_(std::max<std::size_t>(sample.classes.count(), 1)), slacks_(count()) {
  const Communicator& comm = run.comm();
  const bool as_one = sample.classes.count() == 0;
  const std::vector<std::size_t> sizes =
      as_one ? std::vector{sample.total_rows} : sample.classes.sizes;
  ClassMoments moments = as_one ? moments_of_all(comm, sample, origin)
                                : class_moments(comm, sample, origin, Variances::per_feature);
  const std::vector<int> owners = moments.owners;
  parallel_for(moments.labels.size(), [&](std::size_t index, std::size_t) {
    const std::uint32_t label = moments.labels[index];
    norms_[label] = std::sqrt(moments.total_variance(index));
    slacks_[label] = rounding_slack(moments.mean(index), origin, norms_[label], sizes[label]);
  });
  marginals_ = store_means_and_deviations(comm, std::move(moments));

  const Kinds kinds(sizes, width(), comm.size());
  const ClassRows here = as_one ? ClassRows{sample.rows, sample.weights, {0, sample.rows.size()}}
                                : rows_by_class(sample);
  plain_ = ClassStore(comm, owners, send_to_owners(comm, here, kinds.plain, owners));

  const auto add_centre = [&](const Rows& marginals, std::size_t row, double* centre) {
    kernels::add_scaled(doubles_at(marginals, row), 1, width(), centre);
    kernels::add_scaled(origin.data(), 1, width(), centre);
  };
  const auto own_centre = [&](std::uint32_t label, double* centre) {
    add_centre(marginals_.held().rows, marginals_.held().starts[label], centre);
  };
  const Rows spread = marginals_.fetch(kinds.spread).rows;
  const auto spread_centre = [&](std::uint32_t label, double* centre) {
    const auto index = std::ranges::lower_bound(kinds.spread, label) - kinds.spread.begin();
    add_centre(spread, static_cast<std::size_t>(index), centre);
  };
  const auto compress = [&] {
    Blocks owned(count(), width(), [&](std::size_t label) {
      return owners[label] == comm.rank() && sizes[label] > width() ? width() : 0;
    });
    // It starts from the rounding of the centres, which stays with factors that are used again.
    std::vector<double> slacks = slacks_;
    for (const std::uint32_t label : kinds.plain) slacks[label] = 0;
    const Compressor compressor{run, relative_slack, slacks};
    compressor.compress_across_ranks(here, kinds.spread, owners, spread_centre, owned);
    compressor.compress(send_to_owners(comm, here, kinds.gathered, owners), kinds.gathered,
                        own_centre, owned);
    return CompressedClasses{ClassStore(comm, owners, owned.take()), slacks};
  };
  FactorCache* const cache = run.context().factor_cache.get();
  CompressedClasses large = cache == nullptr || kinds.plain.size() == count()
                                ? compress()
                                : cache->find_or_make(comm, sample, relative_slack, compress);
  compressed_ = std::move(large.factors);
  solved_ = std::move(large.solved);
  std::ranges::transform(slacks_, large.slacks, slacks_.begin(), std::plus());
  all_reduce(comm, norms_);
  all_reduce(comm, slacks_);
}

std::size_t ClassFactors::rank_of(std::size_t label) const {
  if (norms_[label] == 0) return 0;
  return plain_.rows_of(label) > 0 ? plain_.rows_of(label) - 1 : compressed_.rows_of(label);
}

std::size_t ClassFactors::bytes_of(std::size_t label) const {
  return marginals_.bytes_of(label) + plain_.bytes_of(label) + compressed_.bytes_of(label);
}

ClassFactors::Fetched::Fetched(const ClassFactors& all, std::span<const std::uint32_t> labels)
    : marginals_(all.marginals_.fetch(labels)),
      plain_(all.plain_.fetch(labels)),
      compressed_(all.compressed_.fetch(labels)) {
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const double norm = all.norms_[labels[index]];
    const bool is_plain = plain_.group(index).size() > 0;
    const double* const mean = doubles_at(marginals_.rows, index);
    factors_.push_back({.mean = mean,
                        .width = all.width(),
                        .rank = all.rank_of(labels[index]),
                        .norm = norm * std::sqrt(all.inflation_),
                        .slack = all.slacks_[labels[index]] * std::sqrt(all.inflation_),
                        .source = is_plain ? &plain_ : &compressed_,
                        .rows = (is_plain ? plain_ : compressed_).group(index),
                        .origin = is_plain ? all.origin_.data() : nullptr,
                        .scale = norm > 0 ? 1 / norm : 0});
  }
}

}  // namespace otdist
