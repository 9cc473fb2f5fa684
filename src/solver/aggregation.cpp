#include "solver/aggregation.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "solver/cholesky.hpp"

namespace otdist {
namespace {

using Node = std::uint32_t;

struct Edge {
  Node from;
  Node to;
  float mass;
};

/// Each thread's edges. A pair of nodes may be in several lists, and on several ranks.
using EdgeLists = std::vector<Buffer<Edge>>;

/// Ordered by mass, so that a maximum across ranks brings the node along.
std::int64_t link_to(Node node, float mass) {
  return std::int64_t{std::bit_cast<std::int32_t>(mass)} << 32 | node;
}
Node linked_node(std::int64_t link) { return static_cast<Node>(link); }

/// Each row joins its heaviest column, and its other entries become edges between columns.
EdgeLists column_graph(const SparsePlan& plan, const LineValues& factors,
                       const std::vector<Node>& own_nodes) {
  const CostMatrix& matrix = plan.matrix();
  const Pattern& pattern = plan.pattern();
  const LineValues factor = matrix.spread(factors);
  const std::vector<Node> nodes = matrix.columns().axis.spread(own_nodes);
  EdgeLists lists(thread_count());
  std::vector<std::int64_t> homes(matrix.rows().size());
  const std::size_t parts = pattern.share_rows(
      [&](Range rows, std::size_t part) {
        const std::size_t first = pattern.starts[rows.begin];
        lists[part].resize(pattern.starts[rows.end] - first);
        for (std::size_t i = rows.begin; i < rows.end; ++i) {
          std::int64_t home = 0;
          for (std::size_t k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
            const std::size_t j = pattern.columns[k];
            const auto mass =
                static_cast<float>(plan.masses()[k] * factor.rows[i] * factor.columns[j]);
            lists[part][k - first] = {static_cast<Node>(i), nodes[j], mass};
            home = std::max(home, link_to(nodes[j], mass));
          }
          homes[i] = home;
        }
      },
      matrix.columns().piece.total);
  lists.resize(parts);
  all_reduce(matrix.rows().axis.comm(), homes, Reduce::max);
  parallel_for(lists.size(), [&](std::size_t part, std::size_t) {
    for (Edge& edge : lists[part]) edge.from = linked_node(homes[edge.from]);
  });
  return lists;
}

/// Each node's aggregate once every node is joined to its strongest neighbour, and their number.
std::pair<std::vector<Node>, std::size_t> merge_strongest(const Communicator& comm,
                                                          const EdgeLists& lists,
                                                          std::size_t nodes) {
  std::vector<std::vector<std::int64_t>> links(lists.size());
  parallel_for(lists.size(), [&](std::size_t part, std::size_t) {
    std::vector<std::int64_t>& best = links[part];
    best.resize(nodes);
    for (const Edge& edge : lists[part]) {
      if (edge.from == edge.to) continue;
      best[edge.from] = std::max(best[edge.from], link_to(edge.to, edge.mass));
      best[edge.to] = std::max(best[edge.to], link_to(edge.from, edge.mass));
    }
  });
  for (const auto& other : links)
    std::ranges::transform(links[0], other, links[0].begin(), std::ranges::max);
  all_reduce(comm, links[0], Reduce::max);

  std::vector<Node> roots(nodes);
  std::iota(roots.begin(), roots.end(), 0);
  const auto root_of = [&](Node node) {
    while (roots[node] != node) node = roots[node] = roots[roots[node]];
    return node;
  };
  for (Node node = 0; node < nodes; ++node) {
    if (links[0][node] == 0) continue;
    const Node one = root_of(node);
    const Node other = root_of(linked_node(links[0][node]));
    roots[std::max(one, other)] = std::min(one, other);
  }
  std::vector<Node> parents(nodes);
  Node count = 0;
  for (Node node = 0; node < nodes; ++node) {
    parents[node] = roots[node] == node ? count++ : parents[root_of(node)];
  }
  return {std::move(parents), count};
}

/// Turns the edges into those between aggregates, one per pair, and adds each to its ends' cuts.
void contract(Buffer<Edge>& edges, const std::vector<Node>& parents, Vector& cuts) {
  std::vector<std::size_t> places(cuts.size() + 1);
  for (Edge& edge : edges) {
    edge = {parents[edge.from], parents[edge.to], edge.mass};
    ++places[edge.from + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  Buffer<Edge> sorted(edges.size());
  for (const Edge& edge : edges) sorted[places[edge.from]++] = edge;

  std::vector<float> sums(cuts.size());
  std::size_t count = 0;
  for (std::size_t from = 0, k = 0; from < cuts.size(); ++from) {
    const std::size_t first = count;
    for (; k < places[from]; ++k) {
      const Edge& edge = sorted[k];
      edges[count] = edge;
      count += sums[edge.to] == 0 && edge.to != from ? 1 : 0;
      sums[edge.to] += edge.mass + std::numeric_limits<float>::min();
    }
    sums[from] = 0;
    for (Edge& edge : std::span(edges).subspan(first, count - first)) {
      edge.mass = std::exchange(sums[edge.to], 0);
      cuts[from] += edge.mass;
      cuts[edge.to] += edge.mass;
    }
  }
  edges.resize(count);
}

Vector dense_laplacian(const Communicator& comm, const EdgeLists& lists, std::size_t size) {
  Vector laplacian(size * size);
  for (const Buffer<Edge>& edges : lists) {
    for (const auto& [from, to, mass] : edges) {
      laplacian[from * size + to] -= mass;
      laplacian[to * size + from] -= mass;
      laplacian[from * size + from] += mass;
      laplacian[to * size + to] += mass;
    }
  }
  all_reduce(comm, laplacian);
  return laplacian;
}

}  // namespace

Aggregation::Aggregation(const SparsePlan& plan, const LineValues& factors)
    : comm_(plan.matrix().comm()) {
  std::vector<Node> own_nodes(factors.columns.size());
  std::iota(own_nodes.begin(), own_nodes.end(), sum_before(comm_, own_nodes.size()));
  EdgeLists lists = column_graph(plan, factors, own_nodes);
  std::size_t nodes = plan.matrix().columns().piece.total;
  // Solving the coarsest graph then costs less than a product with the plan.
  const std::size_t few = std::min<std::size_t>(500, std::lround(3 * std::sqrt(nodes)));
  while (levels_.empty() || nodes > few) {
    auto [parents, count] = merge_strongest(comm_, lists, nodes);
    if (count == nodes && !levels_.empty()) return;
    std::vector<Vector> cuts(lists.size(), Vector(count));
    parallel_for(lists.size(), [&](std::size_t part, std::size_t) {
      contract(lists[part], parents, cuts[part]);
    });
    for (std::size_t part = 1; part < cuts.size(); ++part) cuts[0] = added(cuts[0], 1, cuts[part]);
    all_reduce(comm_, cuts[0]);
    if (levels_.empty()) {
      for (Node& node : own_nodes) node = parents[node];
      parents = own_nodes;
    }
    levels_.push_back({std::move(parents), std::move(cuts[0])});
    nodes = count;
  }
  coarsest_ = dense_laplacian(comm_, lists, nodes);
}

std::vector<Vector> Aggregation::restrict(const Vector& values) const {
  std::vector<Vector> sums;
  for (const Level& level : levels_) {
    Vector sum(level.cuts.size());
    const Vector& finer = sums.empty() ? values : sums.back();
    for (std::size_t k = 0; k < finer.size(); ++k) sum[level.parents[k]] += finer[k];
    if (sums.empty()) all_reduce(comm_, sum);
    sums.push_back(std::move(sum));
  }
  return sums;
}

void Aggregation::set_diagonal(const Vector& diagonal, const Vector& damping) {
  const std::vector<Vector> dampings = restrict(damping);
  Vector of_parts = restrict(diagonal)[0];
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    const Vector own = added(level.cuts, 1, dampings[depth]);
    // An aggregate adds only what its parts, moving singly, fall short by.
    level.gains = tabulate(
        own.size(), [&](std::size_t k) { return std::max(1 / own[k] - 1 / of_parts[k], 0.0); });
    if (depth + 1 == levels_.size()) break;
    const Level& next = levels_[depth + 1];
    of_parts.assign(next.cuts.size(), 0);
    for (std::size_t k = 0; k < own.size(); ++k) of_parts[next.parents[k]] += own[k];
  }
  factor_ = coarsest_;
  if (factor_.empty()) return;
  const std::size_t size = dampings.back().size();
  for (std::size_t k = 0; k < size; ++k) factor_[k * size + k] += dampings.back()[k];
  if (any_rank(comm_, !factor_in_place(factor_, size))) factor_.clear();
}

Vector Aggregation::correction(const Vector& residual) const {
  std::vector<Vector> values = restrict(residual);
  if (factor_.empty()) {
    values.back() = product(values.back(), levels_.back().gains);
  } else {
    values.back() = solve_factored(factor_, std::move(values.back()));
  }
  for (std::size_t depth = levels_.size() - 1; depth-- > 0;) {
    for (std::size_t k = 0; k < values[depth].size(); ++k) {
      values[depth][k] = values[depth][k] * levels_[depth].gains[k] +
                         values[depth + 1][levels_[depth + 1].parents[k]];
    }
  }
  return tabulate(residual.size(), [&](std::size_t j) { return values[0][levels_[0].parents[j]]; });
}

}  // namespace otdist
