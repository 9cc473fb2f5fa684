#include "labels/gaussian_pairs.hpp"

#include <utility>
#include <vector>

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
    use([&](std::span<const LabelPair> pairs, std::span<Interval> squared, std::size_t thread) {
      std::vector<FactorPair> factors(pairs.size());
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        factors[k] = {&firsts[pairs[k].row], &seconds[pairs[k].column]};
      }
      solvers[thread].solve(factors, squared);
    });
  }

 private:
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
