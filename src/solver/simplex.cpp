#include "solver/simplex.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"

// A textbook pivot updates the potentials of a whole subtree, which is most of its time. Here they
// are measured once for a batch of offers, and each offer is priced anew along its cycle, which a
// pivot must walk anyway.
namespace otdist {
namespace {

std::int64_t units_of(double weight, long double total) {
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(weight / static_cast<double>(total) /
                                                             NetworkSimplex::kMassUnit));
}

}  // namespace

void NetworkSimplex::start(std::span<const double> row_weights,
                           std::span<const double> column_weights, std::span<const Arc> arcs) {
  rows_ = static_cast<std::uint32_t>(row_weights.size());
  const auto lines = static_cast<std::uint32_t>(rows_ + column_weights.size());
  nodes_.clear();
  arcs_.clear();
  for (const std::span<const double> weights : {row_weights, column_weights}) {
    const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
    for (const double weight : weights) {
      const auto line = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back(
          {.parent = lines, .flow = (line < rows_ ? 1 : -1) * units_of(weight, total)});
      arcs_.push_back(line < rows_ ? Arc{line, lines} : Arc{lines, line});
    }
  }
  nodes_.push_back({.parent = lines, .size = lines + 1});

  // The line that an arc uses up hangs from the other. On a tie that is the column, which keeps the
  // tree strongly feasible: only arcs towards the root are empty, so pivots cannot cycle.
  for (const Arc& arc : arcs) {
    Node& row = nodes_[arc.from];
    Node& column = nodes_[arc.to];
    if (row.parent != lines || column.parent != lines || row.flow == 0) continue;
    const bool fills_column = row.flow >= -column.flow;
    Node& child = fills_column ? column : row;
    Node& parent = fills_column ? row : column;
    child.parent = fills_column ? arc.from : arc.to;
    child.cost = fills_column ? -arc.cost : arc.cost;
    parent.flow += child.flow;
    parent.size += child.size;
  }
  add(arcs);
  next_arc_ = 0;
  pivots_ = 0;
  heights_.assign(nodes_.size(), 0);
  order_.resize(lines);
  std::iota(order_.begin(), order_.end(), 0);
  next_order_.resize(lines);
  from_path_.resize(nodes_.size());
  to_path_.resize(nodes_.size());
}

void NetworkSimplex::set_prices(std::span<const double> prices) {
  for (std::uint32_t line = 0; line < root(); ++line) {
    arcs_[line].cost = prices[line];
    if (nodes_[line].parent == root())
      nodes_[line].cost = line < rows_ ? prices[line] : -prices[line];
  }
  fruitless_ = 0;
}

void NetworkSimplex::add(std::span<const Arc> arcs) {
  next_arc_ = arcs.empty() ? 0 : arcs_.size();
  arcs_.insert(arcs_.end(), arcs.begin(), arcs.end());
  fruitless_ = 0;
}

void NetworkSimplex::measure_heights() {
  measured_.assign(nodes_.size(), 0);
  measured_[root()] = 1;
  std::uint32_t* const climbed = from_path_.data();
  std::uint32_t* next = next_order_.data();
  // The last order is nearly right, so few lines have to climb to a measured ancestor.
  for (const std::uint32_t first : order_) {
    std::size_t count = 0;
    for (std::uint32_t line = first; measured_[line] == 0; line = nodes_[line].parent) {
      climbed[count++] = line;
    }
    while (count > 0) {
      const std::uint32_t line = climbed[--count];
      heights_[line] = heights_[nodes_[line].parent] + nodes_[line].cost;
      measured_[line] = 1;
      *next++ = line;
    }
  }
  order_.swap(next_order_);
}

std::size_t NetworkSimplex::gather_offers(double slack) {
  constexpr std::size_t kBlock = 32;
  const std::size_t wanted = 4 + nodes_.size() / 16;
  const Arc* const arcs = arcs_.data();
  const double* const heights = heights_.data();
  offers_.clear();
  std::size_t seen = 0;
  while (seen < arcs_.size() && offers_.size() < wanted) {
    const std::size_t end = std::min(next_arc_ + kBlock, arcs_.size());
    Offer best{slack, end};
    for (std::size_t k = next_arc_; k < end; ++k) {
      const double gain = heights[arcs[k].from] - heights[arcs[k].to] - arcs[k].cost;
      best.arc = gain > best.gain ? k : best.arc;
      best.gain = std::max(gain, best.gain);
    }
    if (best.arc != end) offers_.push_back(best);
    seen += end - next_arc_;
    next_arc_ = end == arcs_.size() ? 0 : end;
  }
  std::ranges::sort(offers_, std::greater(), &Offer::gain);
  return seen;
}

void NetworkSimplex::try_pivot(const Arc& arc, double slack) {
  const Node* const nodes = nodes_.data();
  std::uint32_t* from_end = from_path_.data();
  std::uint32_t* to_end = to_path_.data();
  double gain = -arc.cost;
  double magnitude = std::abs(arc.cost);
  // Of two lines, the one with the smaller subtree is not an ancestor of the other.
  for (std::uint32_t from = arc.from, to = arc.to; from != to;) {
    if (nodes[from].size < nodes[to].size) {
      gain += nodes[from].cost;
      magnitude += std::abs(nodes[from].cost);
      *from_end++ = std::exchange(from, nodes[from].parent);
    } else {
      gain -= nodes[to].cost;
      magnitude += std::abs(nodes[to].cost);
      *to_end++ = std::exchange(to, nodes[to].parent);
    }
  }
  if (gain <= slack + 2 * kRoundoff<double> * magnitude) return;
  exchange(arc, {from_path_.data(), from_end}, {to_path_.data(), to_end});
  ++pivots_;
}

/// Sends mass down `from_path`, along `arc` and up `to_path`. The last arc to run dry leaves.
void NetworkSimplex::exchange(const Arc& arc, std::span<const std::uint32_t> from_path,
                              std::span<const std::uint32_t> to_path) {
  Node* const nodes = nodes_.data();
  std::int64_t amount = std::numeric_limits<std::int64_t>::max();
  std::size_t leaving = 0;
  bool on_from_path = true;
  for (std::size_t k = 0; k < from_path.size(); ++k) {
    if (from_path[k] >= rows_ || nodes[from_path[k]].flow >= amount) continue;
    amount = nodes[from_path[k]].flow;
    leaving = k;
  }
  for (std::size_t k = 0; k < to_path.size(); ++k) {
    if (to_path[k] < rows_ || -nodes[to_path[k]].flow > amount) continue;
    amount = -nodes[to_path[k]].flow;
    leaving = k;
    on_from_path = false;
  }

  const std::span<const std::uint32_t> cut = on_from_path ? from_path : to_path;
  const std::int64_t upwards = on_from_path ? amount : -amount;
  const std::uint32_t moved = nodes[cut[leaving]].size;
  for (const std::uint32_t line : on_from_path ? to_path : from_path) {
    nodes[line].flow += upwards;
    nodes[line].size += moved;
  }
  for (const std::uint32_t line : cut.subspan(leaving + 1)) {
    nodes[line].flow -= upwards;
    nodes[line].size -= moved;
  }
  // The lines below the leaving arc turn over, and hang from the new one.
  Node link{on_from_path ? arc.to : arc.from, moved, on_from_path ? arc.cost : -arc.cost, upwards};
  for (const std::uint32_t line : cut.first(leaving + 1)) {
    const Node old = std::exchange(nodes[line], link);
    link = {line, moved - old.size, -old.cost, upwards - old.flow};
  }
}

bool NetworkSimplex::improve(double slack, std::size_t passes) {
  for (std::size_t seen = 0; fruitless_ < arcs_.size() && seen / arcs_.size() < passes;) {
    measure_heights();
    const std::size_t before = pivots_;
    const std::size_t looked_at = gather_offers(slack);
    for (const Offer& offer : offers_) try_pivot(arcs_[offer.arc], slack);
    seen += looked_at;
    fruitless_ = pivots_ == before ? fruitless_ + looked_at : 0;
  }
  return fruitless_ >= arcs_.size();
}

std::vector<double> NetworkSimplex::potentials() {
  measure_heights();
  std::vector<double> values(heights_.begin(), heights_.end() - 1);
  for (double& value : std::span(values).subspan(rows_)) value = -value;
  return values;
}

std::vector<NetworkSimplex::Flow> NetworkSimplex::plan() const {
  std::vector<Flow> flows;
  flows.reserve(root());
  for (std::uint32_t line = 0; line < root(); ++line) {
    const Node& node = nodes_[line];
    if (node.parent == root() || node.flow == 0) continue;
    flows.push_back(
        {line < rows_ ? Arc{line, node.parent, node.cost} : Arc{node.parent, line, -node.cost},
         static_cast<double>(std::abs(node.flow)) * kMassUnit});
  }
  return flows;
}

bool NetworkSimplex::is_rounding(double mass) const {
  return mass <= 16 * kRoundoff<double> + static_cast<double>(root()) * kMassUnit;
}

double NetworkSimplex::cost() const {
  long double cost = 0;
  double paying = 0;
  for (const Node& node : nodes_) {
    if (node.parent == root() || node.cost == 0) continue;
    const double mass = static_cast<double>(node.flow) * kMassUnit;
    cost += mass * node.cost;
    paying = std::max(paying, std::abs(mass));
  }
  return is_rounding(paying) ? 0 : static_cast<double>(cost);
}

bool NetworkSimplex::complete() const {
  double units = 0;
  for (const Node& node : nodes_) {
    if (node.parent == root()) units += static_cast<double>(std::abs(node.flow));
  }
  return is_rounding(units * kMassUnit);
}

}  // namespace otdist
