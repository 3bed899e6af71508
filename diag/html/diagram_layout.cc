#include "irtrace/diag/html/diagram_layout.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace irtrace::html {
namespace {

constexpr int kMargin = 4;
constexpr int kColumnGap = 18;
constexpr int kLayerGap = 14;
constexpr int kWidestLayerGap = 48;
constexpr int kSweeps = 12;

// Each node's distance from the bottom, so that a weight lies just above the node that uses it.
std::vector<size_t> Heights(size_t count, std::span<const Link> links) {
  std::vector<size_t> heights(count);
  std::vector<size_t> waiting_users(count);
  for (const Link& link : links) ++waiting_users[link.from];
  for (size_t round = 0; round < count; ++round) {
    // Within a cycle no node is free of users, and the one with the fewest goes first.
    const size_t node = std::ranges::min_element(waiting_users) - waiting_users.begin();
    waiting_users[node] = SIZE_MAX;
    for (const Link& link : links) {
      if (link.to != node || waiting_users[link.from] == SIZE_MAX) continue;
      --waiting_users[link.from];
      heights[link.from] = std::max(heights[link.from], heights[node] + 1);
    }
    for (const Link& link : links) {
      if (link.from != node || waiting_users[link.to] == SIZE_MAX) continue;
      heights[link.to] = std::max(heights[link.to], heights[node] + 1);
    }
  }
  return heights;
}

// A node, a label, or a place where an edge passes through a layer.
struct Cell {
  Size size;
  size_t layer = 0;
  std::vector<size_t> above;
  std::vector<size_t> below;
  double x = 0;
  double wanted_x = 0;
};

class Layers {
 public:
  Layers(std::span<const Size> nodes, std::span<const Link> links) : node_count_(nodes.size()) {
    const std::vector<size_t> heights = Heights(nodes.size(), links);
    const size_t top = std::ranges::max(heights);
    layers_.resize(2 * top + 1);
    for (size_t i = 0; i < nodes.size(); ++i) AddCell(nodes[i], 2 * (top - heights[i]));
    for (const Link& link : links) AddChain(link);
  }

  Layout Arrange() && {
    for (int sweep = 0; sweep <= kSweeps; ++sweep) {
      const bool upwards = sweep % 2 == 0;
      for (size_t i = 0; i < layers_.size(); ++i) {
        Place(layers_[upwards ? layers_.size() - 1 - i : i], upwards);
      }
    }
    Layout layout{.size = Measure()};
    for (size_t i = 0; i < node_count_; ++i) layout.nodes.push_back(BoxOf(i));
    for (const Chain& chain : chains_) layout.links.push_back(RouteOf(chain));
    return layout;
  }

 private:
  struct Chain {
    // From top to bottom, with a node at each end and the label just above the lower one.
    std::vector<size_t> cells;
    bool runs_upwards;
  };

  size_t AddCell(Size size, size_t layer) {
    layers_[layer].push_back(cells_.size());
    cells_.push_back({size, layer});
    return cells_.size() - 1;
  }

  void AddChain(const Link& link) {
    const bool upwards = cells_[link.from].layer > cells_[link.to].layer;
    const size_t upper = upwards ? link.to : link.from;
    const size_t lower = upwards ? link.from : link.to;
    std::vector<size_t> cells = {upper};
    for (size_t layer = cells_[upper].layer + 1; layer < cells_[lower].layer; ++layer) {
      cells.push_back(AddCell(layer + 1 == cells_[lower].layer ? link.label : Size(), layer));
    }
    cells.push_back(lower);
    for (size_t i = 1; i < cells.size(); ++i) {
      cells_[cells[i - 1]].below.push_back(cells[i]);
      cells_[cells[i]].above.push_back(cells[i - 1]);
    }
    chains_.push_back({std::move(cells), upwards});
  }

  // Moves each cell as near to the middle of its neighbours as the cells beside it allow.
  void Place(std::vector<size_t>& layer, bool follow_below) {
    for (const size_t index : layer) {
      Cell& cell = cells_[index];
      const std::vector<size_t>& neighbours = follow_below ? cell.below : cell.above;
      double sum = 0;
      for (const size_t neighbour : neighbours) sum += cells_[neighbour].x;
      cell.wanted_x = neighbours.empty() ? cell.x : sum / static_cast<double>(neighbours.size());
    }
    // Ties keep the order of the links, so that operands read from left to right.
    std::ranges::stable_sort(layer, {}, [&](size_t index) { return cells_[index].wanted_x; });

    // Cells that would collide are pooled, and a pool shifts by the mean of its cells' wishes.
    struct Pool {
      double sum;
      size_t count;
      double shift() const { return sum / static_cast<double>(count); }
    };
    std::vector<Pool> pools;
    double packed = 0;
    for (const size_t index : layer) {
      Cell& cell = cells_[index];
      cell.x = packed + cell.size.width / 2.0;
      packed += cell.size.width + kColumnGap;
      Pool pool{cell.wanted_x - cell.x, 1};
      for (; !pools.empty() && pools.back().shift() > pool.shift(); pools.pop_back()) {
        pool = {pool.sum + pools.back().sum, pool.count + pools.back().count};
      }
      pools.push_back(pool);
    }
    size_t next = 0;
    for (const Pool& pool : pools) {
      for (size_t i = 0; i < pool.count; ++i) cells_[layer[next++]].x += pool.shift();
    }
  }

  // Moves the picture to the origin, and gives the layers their rows.
  Size Measure() {
    double left = cells_[0].x;
    double right = left;
    for (const Cell& cell : cells_) {
      left = std::min(left, cell.x - cell.size.width / 2.0);
      right = std::max(right, cell.x + cell.size.width / 2.0);
    }
    int y = kMargin;
    for (const std::vector<size_t>& layer : layers_) {
      int height = 0;
      double reach = 0;
      for (const size_t index : layer) {
        const Cell& cell = cells_[index];
        height = std::max(height, cell.size.height);
        for (const size_t next : cell.below)
          reach = std::max(reach, std::abs(cells_[next].x - cell.x));
      }
      rows_.push_back({y, y + height});
      // Edges that go far sideways need more room to be told apart.
      y += height + std::clamp(static_cast<int>(reach / 4), kLayerGap, kWidestLayerGap);
    }
    for (Cell& cell : cells_) cell.x += kMargin - left;
    return {static_cast<int>(std::ceil(right - left)) + 2 * kMargin, rows_.back().bottom + kMargin};
  }

  Box BoxOf(size_t index) const {
    const Cell& cell = cells_[index];
    const Row& row = rows_[cell.layer];
    return {{static_cast<int>(cell.x - cell.size.width / 2.0),
             std::midpoint(row.top, row.bottom) - cell.size.height / 2},
            cell.size};
  }

  // Where the edge from `neighbour` meets `node`. Edges are spread along its side in their order.
  int Port(size_t node, const std::vector<size_t>& side, size_t neighbour) const {
    const auto before = std::ranges::count_if(
        side, [&](size_t each) { return cells_[each].x < cells_[neighbour].x; });
    const double share = static_cast<double>(before + 1) / static_cast<double>(side.size() + 1);
    return static_cast<int>(cells_[node].x + (share - 0.5) * cells_[node].size.width);
  }

  Route RouteOf(const Chain& chain) const {
    const std::vector<size_t>& cells = chain.cells;
    const size_t label = cells[cells.size() - 2];
    const Box upper = BoxOf(cells.front());
    Route route{BoxOf(label)};
    route.points.push_back({Port(cells.front(), cells_[cells.front()].below, cells[1]),
                            upper.corner.y + upper.size.height});
    for (size_t i = 1; i + 1 < cells.size(); ++i) {
      const Cell& cell = cells_[cells[i]];
      route.points.push_back({static_cast<int>(cell.x), rows_[cell.layer].top});
      route.points.push_back({static_cast<int>(cell.x), rows_[cell.layer].bottom});
    }
    route.points.push_back(
        {Port(cells.back(), cells_[cells.back()].above, label), BoxOf(cells.back()).corner.y});
    if (chain.runs_upwards) std::ranges::reverse(route.points);
    return route;
  }

  struct Row {
    int top;
    int bottom;
  };

  const size_t node_count_;
  std::vector<Cell> cells_;
  std::vector<std::vector<size_t>> layers_;
  std::vector<Chain> chains_;
  std::vector<Row> rows_;
};

}  // namespace

Layout LayOut(std::span<const Size> nodes, std::span<const Link> links) {
  return nodes.empty() ? Layout() : Layers(nodes, links).Arrange();
}

}  // namespace irtrace::html
