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
  flows_.clear();
  arcs_.clear();
  for (const std::span<const double> weights : {row_weights, column_weights}) {
    const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
    for (const double weight : weights) {
      const auto line = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.parent = lines});
      flows_.push_back((line < rows_ ? 1 : -1) * units_of(weight, total));
      arcs_.push_back(line < rows_ ? Arc{line, lines} : Arc{lines, line});
    }
  }
  nodes_.push_back({.parent = lines});

  // The line that an arc uses up hangs from the other. On a tie that is the column, which keeps the
  // tree strongly feasible: only arcs towards the root are empty, so pivots cannot cycle.
  for (const auto [row, column, cost] : arcs) {
    if (nodes_[row].parent != lines || nodes_[column].parent != lines || flows_[row] == 0) continue;
    if (flows_[row] >= -flows_[column]) {
      nodes_[column] = {.parent = row, .cost = -cost};
      flows_[row] += flows_[column];
    } else {
      nodes_[row] = {.parent = column, .cost = cost};
      flows_[column] += flows_[row];
    }
  }
  clock_ = 1;
  add(arcs);
  offers_.clear();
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
  constexpr std::size_t kBlock = 8;
  const std::size_t wanted = 4 + nodes_.size() / 32;
  const Arc* const arcs = arcs_.data();
  const double* const heights = heights_.data();
  const auto gain_of = [&](std::size_t k) {
    return heights[arcs[k].from] - heights[arcs[k].to] - arcs[k].cost;
  };
  // The offers that were not tried last time may still be good.
  for (Offer& offer : offers_) offer.gain = gain_of(offer.arc);
  std::erase_if(offers_, [&](const Offer& offer) { return offer.gain <= slack; });
  std::size_t seen = 0;
  while (seen < arcs_.size() && offers_.size() < wanted) {
    const std::size_t end = std::min(next_arc_ + kBlock, arcs_.size());
    Offer best{slack, end};
    for (std::size_t k = next_arc_; k < end; ++k) {
      const double gain = gain_of(k);
      best.arc = gain > best.gain ? k : best.arc;
      best.gain = std::max(gain, best.gain);
    }
    if (best.arc != end) offers_.push_back(best);
    seen += end - next_arc_;
    next_arc_ = end == arcs_.size() ? 0 : end;
  }
  return seen;
}

std::pair<std::size_t, std::size_t> NetworkSimplex::climb(const Arc& arc) {
  if (clock_ > std::numeric_limits<std::uint32_t>::max() - 2 * nodes_.size()) {
    for (Node& node : nodes_) node.visit = 0;
    clock_ = 1;
  }
  Node* const nodes = nodes_.data();
  std::uint32_t* const from_path = from_path_.data();
  std::uint32_t* const to_path = to_path_.data();
  const std::uint32_t start = clock_;
  const std::uint32_t top = root();
  // Both ends climb in step, until one finds the other's trail. Taking turns by depth would be
  // shorter, but would mispredict every other branch.
  std::uint32_t from = arc.from;
  std::uint32_t to = arc.to;
  for (std::uint32_t step = 0;; ++step) {
    if (nodes[from].visit >= start && (from != top || (nodes[top].visit - start) % 2 == 1)) {
      clock_ = start + 2 * step + 2;
      return {step, (nodes[from].visit - start) / 2};
    }
    if (nodes[from].visit < start) nodes[from].visit = start + 2 * step;
    if (nodes[to].visit >= start && (to != top || (nodes[top].visit - start) % 2 == 0)) {
      clock_ = start + 2 * step + 2;
      return {(nodes[to].visit - start) / 2, step};
    }
    if (nodes[to].visit < start) nodes[to].visit = start + 2 * step + 1;
    from_path[step] = std::exchange(from, nodes[from].parent);
    to_path[step] = std::exchange(to, nodes[to].parent);
  }
}

void NetworkSimplex::try_pivot(const Arc& arc, double slack) {
  const auto [from_length, to_length] = climb(arc);
  const std::span from_path(from_path_.data(), from_length);
  const std::span to_path(to_path_.data(), to_length);
  // Rows and columns alternate on a path, so costs are taken in twos, which mostly cancel.
  double magnitude = std::abs(arc.cost);
  const auto rise_of = [&](std::span<const std::uint32_t> path) {
    double rise = path.size() % 2 == 1 ? nodes_[path.back()].cost : 0;
    double size = std::abs(rise);
    for (std::size_t k = 1; k < path.size(); k += 2) {
      rise += nodes_[path[k - 1]].cost + nodes_[path[k]].cost;
      size += std::abs(rise);
    }
    magnitude += size;
    return rise;
  };
  const double gain = rise_of(from_path) - rise_of(to_path) - arc.cost;
  if (gain <= slack + 4 * kRoundoff<double> * magnitude) return;
  exchange(arc, from_path, to_path);
  ++pivots_;
}

/// Sends mass down `from_path`, along `arc` and up `to_path`. The last arc to run dry leaves.
void NetworkSimplex::exchange(const Arc& arc, std::span<const std::uint32_t> from_path,
                              std::span<const std::uint32_t> to_path) {
  std::int64_t* const flows = flows_.data();
  std::int64_t amount = std::numeric_limits<std::int64_t>::max();
  std::size_t leaving = 0;
  for (std::size_t k = 0; k < from_path.size() && amount > 0; k += 2) {
    leaving = flows[from_path[k]] < amount ? k : leaving;
    amount = std::min(amount, flows[from_path[k]]);
  }
  // A column's arc is never empty, so this path cannot block a pivot that moves nothing.
  bool on_from_path = true;
  for (std::size_t k = 0; k < to_path.size() && amount > 0; k += 2) {
    if (-flows[to_path[k]] > amount) continue;
    amount = -flows[to_path[k]];
    leaving = k;
    on_from_path = false;
  }
  if (amount > 0) {
    for (const std::uint32_t line : from_path) flows[line] -= amount;
    for (const std::uint32_t line : to_path) flows[line] += amount;
  }

  // The lines below the leaving arc turn over, and hang from the new one.
  std::uint32_t parent = on_from_path ? arc.to : arc.from;
  double cost = on_from_path ? arc.cost : -arc.cost;
  std::int64_t flow = on_from_path ? amount : -amount;
  for (const std::uint32_t line : (on_from_path ? from_path : to_path).first(leaving + 1)) {
    nodes_[line].parent = std::exchange(parent, line);
    cost = -std::exchange(nodes_[line].cost, cost);
    flow = -std::exchange(flows[line], flow);
  }
}

bool NetworkSimplex::improve(double slack, std::size_t passes) {
  for (std::size_t seen = 0; fruitless_ < arcs_.size() && seen / arcs_.size() < passes;) {
    measure_heights();
    const std::size_t before = pivots_;
    const std::size_t looked_at = gather_offers(slack);
    // Each pivot spoils some of the other offers, so only the best few are tried.
    const auto tried = offers_.end() - std::min(std::ssize(offers_), 4 + std::ssize(nodes_) / 128);
    std::ranges::nth_element(offers_, tried, {}, &Offer::gain);
    std::ranges::sort(tried, offers_.end(), std::greater(), &Offer::gain);
    for (auto offer = tried; offer != offers_.end(); ++offer) try_pivot(arcs_[offer->arc], slack);
    offers_.erase(tried, offers_.end());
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
    if (node.parent == root() || flows_[line] == 0) continue;
    flows.push_back(
        {line < rows_ ? Arc{line, node.parent, node.cost} : Arc{node.parent, line, -node.cost},
         static_cast<double>(std::abs(flows_[line])) * kMassUnit});
  }
  return flows;
}

bool NetworkSimplex::is_rounding(double mass) const {
  return mass <= 16 * kRoundoff<double> + static_cast<double>(root()) * kMassUnit;
}

double NetworkSimplex::cost() const {
  long double cost = 0;
  double paying = 0;
  for (std::uint32_t line = 0; line < root(); ++line) {
    const Node& node = nodes_[line];
    if (node.parent == root() || node.cost == 0) continue;
    const double mass = static_cast<double>(flows_[line]) * kMassUnit;
    cost += mass * node.cost;
    paying = std::max(paying, std::abs(mass));
  }
  return is_rounding(paying) ? 0 : static_cast<double>(cost);
}

bool NetworkSimplex::complete() const {
  double units = 0;
  for (std::uint32_t line = 0; line < root(); ++line) {
    if (nodes_[line].parent == root()) units += static_cast<double>(std::abs(flows_[line]));
  }
  return is_rounding(units * kMassUnit);
}

}  // namespace otdist
