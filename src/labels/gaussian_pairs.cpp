#include "labels/gaussian_pairs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "data/solved_pairs.hpp"
#include "parallel/threads.hpp"

namespace otdist {
namespace {

class GaussianPairs final : public PairMethod {
 public:
  GaussianPairs(std::shared_ptr<const ClassFactors> rows,
                std::shared_ptr<const ClassFactors> columns, const BuresOptions& options)
      : rows_(std::move(rows)), columns_(std::move(columns)), options_(options) {}

  [[nodiscard]] std::vector<std::size_t> bytes(Side side) const override {
    const ClassFactors& factors = side == Side::row ? *rows_ : *columns_;
    std::vector<std::size_t> sizes(factors.count());
    for (std::size_t label = 0; label < sizes.size(); ++label) {
      sizes[label] = factors.bytes_of(label);
    }
    return sizes;
  }

  [[nodiscard]] double cost(LabelPair pair) const override {
    return bures_cost(rows_->rank_of(pair.row), columns_->rank_of(pair.column), rows_->width());
  }

  void with_classes(std::span<const std::uint32_t> rows, std::span<const std::uint32_t> columns,
                    FunctionRef<void(Solve)> use) override {
    const ClassFactors::Fetched firsts = rows_->fetch(rows);
    const ClassFactors::Fetched seconds = columns_->fetch(columns);
    std::vector<BuresSolver> solvers;
    while (solvers.size() < thread_count()) solvers.emplace_back(options_);
    SolvedPairs* const solved = rows_ == columns_ ? rows_->solved() : nullptr;
    const auto key_of = [&](LabelPair pair) {
      return SolvedPairs::Key(rows[pair.row], columns[pair.column]);
    };
    use([&](std::span<const LabelPair> pairs, std::span<Interval> squared, std::size_t thread) {
      std::vector<std::size_t> open;
      std::vector<FactorPair> factors;
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        const auto known = solved != nullptr ? solved->find(key_of(pairs[k])) : std::nullopt;
        if (known && close_enough(*known)) {
          squared[k] = *known;
        } else {
          open.push_back(k);
          factors.push_back({&firsts[pairs[k].row], &seconds[pairs[k].column]});
        }
      }
      std::vector<Interval> fresh(open.size());
      if (!open.empty()) solvers[thread].solve(factors, fresh);
      for (std::size_t k = 0; k < open.size(); ++k) {
        squared[open[k]] = fresh[k];
        if (solved != nullptr) solved->keep(key_of(pairs[open[k]]), fresh[k]);
      }
    });
  }

 private:
  /// Another run's bounds may be too wide for this one.
  [[nodiscard]] bool close_enough(Interval squared) const {
    const double lower = power_of_root(std::max(squared.lower, 0.0), options_.p);
    return power_of_root(squared.upper, options_.p) - lower <=
           std::min(options_.relative * lower, options_.absolute);
  }

  std::shared_ptr<const ClassFactors> rows_;
  std::shared_ptr<const ClassFactors> columns_;
  BuresOptions options_;
};

}  // namespace

std::unique_ptr<PairMethod> gaussian_pairs(std::shared_ptr<const ClassFactors> rows,
                                           std::shared_ptr<const ClassFactors> columns,
                                           const BuresOptions& options) {
  return std::make_unique<GaussianPairs>(std::move(rows), std::move(columns), options);
}

}  // namespace otdist
