// Places a small directed graph in layers, with edges that run downwards.
//
// An edge's label takes room in a layer of its own, and so does each layer that an edge passes. No
// box therefore touches another box, a label or an edge.

#ifndef IRTRACE_DIAG_HTML_DIAGRAM_LAYOUT_H_
#define IRTRACE_DIAG_HTML_DIAGRAM_LAYOUT_H_

#include <cstddef>
#include <span>
#include <vector>

namespace irtrace::html {

struct Point {
  int x = 0;
  int y = 0;
};

struct Size {
  int width = 0;
  int height = 0;
};

struct Box {
  Point corner;
  Size size;
};

// The ends are indexes of two different nodes.
struct Link {
  size_t from;
  size_t to;
  Size label;
};

struct Route {
  Box label;
  // From `from` to `to`. The edge is vertical at each of these points.
  std::vector<Point> points;
};

struct Layout {
  Size size;
  std::vector<Box> nodes;
  std::vector<Route> links;
};

// An edge that closes a cycle runs upwards. Time and memory grow with nodes times links.
Layout LayOut(std::span<const Size> nodes, std::span<const Link> links);

}  // namespace irtrace::html

#endif  // IRTRACE_DIAG_HTML_DIAGRAM_LAYOUT_H_
