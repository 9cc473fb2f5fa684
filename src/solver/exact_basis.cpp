#include "solver/exact_basis.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "parallel/agreement.hpp"

namespace otdist {
namespace {

/// Passes over the simplex's arcs that count as one iteration.
constexpr std::size_t kPassesPerIteration = 4;

std::vector<std::uint32_t> line_numbers(const Block& block, std::size_t first) {
  std::vector<std::uint32_t> numbers(block.piece.size());
  std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(first));
  return block.axis.spread(numbers);
}

/// The priorities are positive, so they sort as their bits do.
std::vector<NetworkSimplex::Arc> by_priority(const std::vector<NetworkSimplex::Arc>& arcs,
                                             const std::vector<float>& priorities) {
  Buffer<std::uint64_t> keys(arcs.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    keys[k] = std::uint64_t{std::bit_cast<std::uint32_t>(priorities[k])} << 32 | k;
  }
  hwy::Sorter()(keys.data(), keys.size(), hwy::SortDescending());
  std::vector<NetworkSimplex::Arc> sorted;
  sorted.reserve(arcs.size());
  for (const std::uint64_t key : keys) sorted.push_back(arcs[static_cast<std::uint32_t>(key)]);
  return sorted;
}

}  // namespace

void read_costs(const CostMatrix& matrix, std::vector<BlockEntry>& entries, Run& run) {
  LabelTable& table = matrix.label_table();
  if (table.lazy()) {
    std::vector<LabelPair> pairs;
    for (const BlockEntry& entry : entries) {
      const LabelPair pair =
          matrix.table_pair(matrix.rows().labels[entry.row], matrix.columns().labels[entry.column]);
      if (pairs.empty() || pair != pairs.back()) pairs.push_back(pair);
    }
    std::erase_if(pairs, [&](LabelPair pair) {
      return table.cell(pair).state != LabelTable::State::bounded;
    });
    table.solve(std::move(pairs));
  }
  const std::size_t step = row_grain(matrix.rows().rows);
  run.share_tasks(divide_up(entries.size(), step), [&](std::size_t task, std::size_t) {
    EntryReader reader(matrix);
    for (std::size_t k = task * step; k < std::min((task + 1) * step, entries.size()); ++k) {
      entries[k].cost = reader.cost(entries[k].row, entries[k].column);
    }
  });
}

LineNumbers::LineNumbers(const CostMatrix& matrix)
    : first_row(sum_before(matrix.comm(), matrix.rows().piece.size())),
      first_column(matrix.rows().piece.total +
                   sum_before(matrix.comm(), matrix.columns().piece.size())),
      matrix_(matrix),
      rows_(line_numbers(matrix.rows(), first_row)),
      columns_(line_numbers(matrix.columns(), first_column)) {}

LineValues LineNumbers::pieces_of(const Vector& all) const {
  const auto piece = [&](const Block& block, std::size_t first) {
    return Vector(all.data() + first, all.data() + first + block.piece.size());
  };
  return {piece(matrix_.rows(), first_row), piece(matrix_.columns(), first_column)};
}

SparsePlan LineNumbers::block_of(std::vector<NetworkSimplex::Flow> flows) const {
  constexpr std::uint32_t kElsewhere = ~0U;
  std::vector<std::uint32_t> places(matrix_.rows().piece.total + matrix_.columns().piece.total,
                                    kElsewhere);
  for (const std::vector<std::uint32_t>* lines : {&rows_, &columns_}) {
    for (std::uint32_t k = 0; k < lines->size(); ++k) places[(*lines)[k]] = k;
  }
  std::erase_if(flows, [&](const NetworkSimplex::Flow& flow) {
    return places[flow.arc.from] == kElsewhere || places[flow.arc.to] == kElsewhere;
  });

  auto pattern = std::make_shared<Pattern>();
  std::vector<std::size_t>& starts = pattern->starts;
  starts.resize(rows_.size() + 1);
  for (const auto& flow : flows) ++starts[places[flow.arc.from]];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  pattern->columns.resize(flows.size());
  Buffer<double> masses(flows.size());
  for (const auto& [arc, mass] : flows) {
    const std::size_t entry = --starts[places[arc.from]];
    pattern->columns[entry] = places[arc.to];
    masses[entry] = mass;
  }
  return {matrix_, std::move(pattern), std::move(masses)};
}

Basis::Basis(const CostMatrix& matrix, const std::vector<BlockEntry>& entries,
             const std::vector<float>& priorities)
    : matrix_(matrix), numbers_(matrix) {
  const Communicator& comm = matrix.comm();
  const Vector row_weights = join(comm, matrix.rows().piece.weights);
  const Vector column_weights = join(comm, matrix.columns().piece.weights);
  const std::vector<NetworkSimplex::Arc> arcs = join_arcs(entries);
  const std::vector<float> all_priorities = join(comm, priorities);
  agree_on_failure(comm, [&] {
    simplex_.start(row_weights, column_weights, by_priority(arcs, all_priorities));
  });
}

std::vector<NetworkSimplex::Arc> Basis::join_arcs(const std::vector<BlockEntry>& entries) const {
  std::vector<NetworkSimplex::Arc> arcs;
  arcs.reserve(entries.size());
  for (const BlockEntry& entry : entries) arcs.push_back(numbers_.arc_of(entry));
  return join(matrix_.comm(), arcs);
}

void Basis::confine(const Potentials& centre, double radius) {
  Vector prices = join(matrix_.comm(), centre.rows);
  const Vector columns = join(matrix_.comm(), centre.columns);
  prices.insert(prices.end(), columns.begin(), columns.end());
  for (double& price : prices) price += radius;
  simplex_.set_prices(prices);
}

bool Basis::add(const std::vector<BlockEntry>& entries) {
  if (!any_rank(matrix_.comm(), !entries.empty())) return false;
  const std::vector<NetworkSimplex::Arc> arcs = join_arcs(entries);
  agree_on_failure(matrix_.comm(), [&] { simplex_.add(arcs); });
  return true;
}

void Basis::optimise(double slack, IterationBudget& budget) {
  const Communicator& comm = matrix_.comm();
  for (bool optimal = false; !optimal && budget.take();) {
    optimal = simplex_.improve(slack, kPassesPerIteration);
    broadcast(comm, optimal);
  }
  state_ = {simplex_.cost(), simplex_.complete(), simplex_.pivots()};
  broadcast(comm, state_);
  Vector all = simplex_.potentials();
  broadcast(comm, all);
  potentials_ = numbers_.pieces_of(all);
}

SparsePlan Basis::plan() const {
  std::vector<NetworkSimplex::Flow> flows = simplex_.plan();
  broadcast(matrix_.comm(), flows);
  return numbers_.block_of(std::move(flows));
}

}  // namespace otdist
